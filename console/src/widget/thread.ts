// One visitor's side of the chat: what was said, what is on its way, and the stream that keeps both current.
// Another visitor gets another thread, so nothing that is late can land in the wrong one.
import { type Api, type Line, type Status, statusOf, type Update } from './api';

export interface Outgoing {
  key: string;
  text: string;
  /** Why it was not sent. */
  failure?: 'notSent' | 'tooFast';
}

/** Where a thread's session comes from. */
export interface Pass {
  session(): Promise<string>;
  /** The server no longer takes this session. Says whether another can be had for the same visitor. */
  renew(refused: string): boolean;
}

export interface ThreadListener {
  changed(): void;
  /** A reply has come while they were here. */
  heard(line: Line): void;
  /** The visitor's session is over. */
  lapsed(): void;
}

const LONGEST_PAUSE_MS = 15_000;

const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

export class Thread {
  readonly lines: Line[] = [];
  outbox: Outgoing[] = [];
  draft = '';
  status: Status = { state: null, is_typing: false };
  isOffline = false;

  private hasHistory = false;
  private hasEnded = false;
  private following?: AbortController;
  private sending = Promise.resolve();
  private tried = () => {};
  /** Settles once the stream has first spoken, or failed. A reply streams only to those who are listening already. */
  private readonly firstTry = new Promise<void>((resolve) => (this.tried = resolve));

  constructor(
    private readonly api: Api,
    private readonly pass: Pass,
    private readonly listener: ThreadListener,
  ) {}

  say(text: string) {
    this.send({ key: randomKey(), text });
  }

  /** In the order written. The server drops a repeat of a key, so trying again is safe. */
  send(message: Outgoing) {
    message.failure = undefined;
    this.outbox = [...this.outbox.filter((other) => other !== message), message];
    this.listener.changed();
    this.sending = this.sending.then(async () => {
      try {
        await this.post((session) => this.api.say(session, message.text, message.key));
      } catch (error) {
        message.failure = statusOf(error) === 429 ? 'tooFast' : 'notSent';
        this.listener.changed();
      }
    });
  }

  async callPerson() {
    await this.sending;
    await this.post((session) => this.api.callPerson(session));
  }

  follow() {
    if (this.following || this.hasEnded) return;
    this.following = new AbortController();
    void this.keepFollowing(this.following.signal);
  }

  pause() {
    this.following?.abort();
    this.following = undefined;
  }

  end() {
    this.hasEnded = true;
    this.pause();
  }

  private async post(act: (session: string) => Promise<void>) {
    this.follow();
    await this.firstTry;
    await this.withSession(act);
  }

  private async withSession(act: (session: string) => Promise<void>, mayRenew = true): Promise<void> {
    if (this.hasEnded) throw new Error('this visitor has left');
    let session: string | undefined;
    try {
      session = await this.pass.session();
      if (!this.hasEnded) await act(session);
    } catch (error) {
      if (statusOf(error) !== 401 || this.hasEnded) throw error;
      if (session && mayRenew && this.pass.renew(session)) return this.withSession(act, false);
      this.listener.lapsed();
      throw error;
    }
  }

  private async keepFollowing(stop: AbortSignal) {
    for (let failures = 0; !stop.aborted; failures++) {
      const hear = (update: Update) => {
        failures = 0;
        this.hear(update);
      };
      this.draft = '';
      await this.withSession((session) => this.api.follow(session, this.lines.at(-1)?.id, stop, hear)).catch(
        () => undefined,
      );
      this.tried();
      if (stop.aborted) return;
      // One break is usual, as when a proxy tires of the connection.
      this.isOffline = failures > 0;
      this.listener.changed();
      const pause = Math.min(500 * 2 ** failures, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
      await new Promise((resume) => setTimeout(resume, pause));
    }
  }

  private hear({ event, data }: Update) {
    this.isOffline = false;
    if (event === 'draft') this.draft = data.text;
    if (event === 'status') {
      this.status = data;
      this.hasHistory = true;
      this.tried();
    }
    // After a break, a line may come twice.
    if (event === 'line' && !this.lines.some(({ id }) => id === data.id)) {
      this.lines.push(data);
      this.outbox = this.outbox.filter(({ key }) => key !== data.key);
      if (data.role === 'agent') this.draft = '';
      if (data.role !== 'customer' && this.hasHistory) this.listener.heard(data);
    }
    this.listener.changed();
  }
}
