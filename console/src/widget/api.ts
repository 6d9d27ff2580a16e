// The web chat's public routes.
import type { components } from '../api/schema';

type Schemas = components['schemas'];
export type Look = Schemas['WebChatLook'];
export type Proof = Schemas['WebChatProof'];
export type Admission = Schemas['WebChatSession'];
export type Line = Schemas['PublicLine'];
export type Status = Schemas['ChatStatus'];
export type Update =
  | { event: 'line'; data: Line }
  | { event: 'draft'; data: { text: string } }
  | { event: 'status'; data: Status };

/** The server speaks at least every 15 s. A connection that is silent for longer has died unnoticed. */
const PATIENCE_MS = 40_000;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const statusOf = (error: unknown) => (error instanceof Refusal ? error.status : undefined);

interface Call {
  session?: string;
  body?: object;
  signal?: AbortSignal;
}

export class Api {
  constructor(readonly url: string) {}

  async look(): Promise<Look> {
    return (await this.call('GET', '')).json();
  }

  /** The chat of an `anonymous` session goes to the known customer. */
  async enter(proof: Proof, anonymous?: string): Promise<Admission> {
    return (await this.call('POST', '/sessions', { body: proof, session: anonymous })).json();
  }

  async leave(session: string) {
    await this.call('DELETE', '/session', { session });
  }

  async askForCode(address: string): Promise<string> {
    return (await (await this.call('POST', '/codes', { body: { address } })).json()).challenge;
  }

  async say(session: string, text: string, key: string) {
    await this.call('POST', '/messages', { session, body: { text, key, language: navigator.language } });
  }

  async callPerson(session: string) {
    await this.call('POST', '/handoff', { session });
  }

  /** Ends when the stream does. `EventSource` cannot send a header, and a session must stay out of addresses. */
  async follow(
    session: string,
    after: string | undefined,
    stop: AbortSignal,
    hear: (update: Update) => void,
  ) {
    const connection = new AbortController();
    const hangUp = () => connection.abort();
    stop.throwIfAborted();
    stop.addEventListener('abort', hangUp);
    let timer = setTimeout(hangUp, PATIENCE_MS);
    try {
      const path = after ? `/events?after=${encodeURIComponent(after)}` : '/events';
      const { body } = await this.call('GET', path, { session, signal: connection.signal });
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      let rest = '';
      for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
        stop.throwIfAborted();
        clearTimeout(timer);
        timer = setTimeout(hangUp, PATIENCE_MS);
        const blocks = (rest + chunk.value).split('\n\n');
        rest = blocks.pop() ?? '';
        blocks.flatMap(readEvent).forEach(hear);
      }
    } finally {
      clearTimeout(timer);
      stop.removeEventListener('abort', hangUp);
    }
  }

  private async call(method: string, path: string, { session, body, signal }: Call = {}) {
    const response = await fetch(this.url + path, {
      method,
      credentials: 'omit',
      headers: {
        ...(session && { 'X-Errand-Session': session }),
        ...(body && { 'Content-Type': 'application/json' }),
      },
      body: JSON.stringify(body),
      // Signing out is often a page's last act.
      keepalive: method === 'DELETE',
      signal: signal ?? AbortSignal.timeout(PATIENCE_MS),
    });
    if (response.ok) return response;
    const refusal = await response.json().catch(() => undefined);
    throw new Refusal(response.status, refusal?.error?.message ?? response.statusText);
  }
}

function readEvent(block: string): Update[] {
  const lines = block.split('\n');
  const field = (name: string) => lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
  const [event, data] = [field('event'), field('data')];
  return event && data ? [{ event, data: JSON.parse(data) } as Update] : [];
}
