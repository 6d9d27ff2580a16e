// Who is chatting. What proves it is kept for no longer than is safe on a shared computer: an anonymous session
// in this browser, one from a code in this tab, and the host page's word only while the page is open.
import { type Admission, type Api, type Line, Refusal } from './api';
import { Kept } from './kept';
import { type Pass, Thread } from './thread';

export interface Customer {
  external_id: string;
  /** A function is asked again whenever a token has expired. */
  token: string | (() => string | Promise<string>);
}

export interface VisitorListener {
  changed(): void;
  heard(line: Line): void;
  /** Somebody else is at the chat now, or nobody. */
  replaced(): void;
  /** Follows that, if the server ended the session. */
  lapsed(unsent: string): void;
}

export class Visitor {
  thread: Thread;
  kind: 'anonymous' | 'code' | 'host' = 'anonymous';
  name?: string | null;

  private customer?: Customer;
  /** The present thread's, once it has one. */
  private session?: string;
  private readonly anonymous: Kept<string>;
  private readonly byCode: Kept<Admission>;
  private readonly otherTabs: BroadcastChannel;

  constructor(
    private readonly api: Api,
    private readonly listener: VisitorListener,
  ) {
    this.anonymous = new Kept('localStorage', `errand-chat ${api.url}`);
    this.byCode = new Kept('sessionStorage', `errand-chat ${api.url}`);
    this.otherTabs = new BroadcastChannel(`errand-chat ${api.url}`);
    this.otherTabs.onmessage = () => this.forget();
    this.thread = this.begin();
  }

  /** Whether there may be a chat to show. Nothing is asked or stored for someone who never writes. */
  get isMet() {
    return this.kind === 'host' || this.session !== undefined;
  }

  identify(customer: Customer) {
    const isSame = this.customer?.external_id === customer.external_id;
    this.customer = customer;
    if (isSame) return;
    if (this.kind !== 'anonymous') this.leave(this.session);
    this.byCode.set(undefined);
    this.replace();
  }

  async signIn(challenge: string, code: string) {
    const { thread } = this;
    const admission = await this.admit({ challenge, code });
    if (thread !== this.thread) return this.leave(admission.session);
    this.byCode.set(admission);
    this.replace();
  }

  signOut() {
    this.otherTabs.postMessage('signed out');
    this.forget();
  }

  private forget() {
    new Set([this.session, this.anonymous.get()]).forEach((session) => this.leave(session));
    this.customer = undefined;
    this.byCode.set(undefined);
    this.anonymous.set(undefined);
    this.replace();
  }

  private lapse() {
    if (this.anonymous.get() === this.session) this.anonymous.set(undefined);
    const { lines, outbox } = this.thread;
    const wouldNotice = this.kind !== 'anonymous' || lines.length + outbox.length > 0;
    this.customer = undefined;
    this.byCode.set(undefined);
    this.replace();
    if (wouldNotice) this.listener.lapsed(outbox.map(({ text }) => text).join('\n'));
  }

  private leave(session?: string) {
    // With nobody holding it, a session that could not be ended only waits to expire.
    if (session) this.api.leave(session).catch(() => undefined);
  }

  private replace() {
    this.thread.end();
    this.thread = this.begin();
    this.listener.replaced();
  }

  private begin() {
    const byCode = this.byCode.get();
    this.kind = this.customer ? 'host' : byCode ? 'code' : 'anonymous';
    this.name = byCode?.name;
    this.session = this.customer ? undefined : (byCode?.session ?? this.anonymous.get());

    let pending: Promise<string> | undefined;
    const obtain = async () => {
      const { session, name } = await this.obtain();
      if (thread !== this.thread) return session;
      if (this.kind === 'anonymous') this.anonymous.set(session);
      [this.session, this.name] = [session, name];
      return session;
    };
    const pass: Pass = {
      session: async () => this.session ?? (pending ??= obtain().finally(() => (pending = undefined))),
      renew: (refused) => {
        if (this.kind !== 'host') return false;
        if (this.session === refused) this.session = undefined;
        return true;
      },
    };
    const { changed, heard } = this.listener;
    const thread: Thread = new Thread(this.api, pass, { changed, heard, lapsed: () => this.lapse() });
    return thread;
  }

  private async obtain(): Promise<Admission> {
    if (!this.customer) {
      // Another tab may have begun the chat.
      const session = this.anonymous.get();
      return session ? { session, name: null } : this.api.enter({});
    }
    const { external_id, token } = this.customer;
    try {
      return await this.admit({ external_id, token: typeof token === 'string' ? token : await token() });
    } catch (error) {
      if (error instanceof Refusal) console.warn(`Errand chat: ${error.message}`);
      throw error;
    }
  }

  private async admit(proof: Parameters<Api['enter']>[0]) {
    const admission = await this.api.enter(proof, this.anonymous.get());
    this.anonymous.set(undefined);
    return admission;
  }
}
