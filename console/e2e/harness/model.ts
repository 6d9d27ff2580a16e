// A scripted model that speaks OpenAI's chat API, on loopback.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export interface ModelRequest {
  model: string;
  system: string;
  /** The last message from the user. */
  user: string;
  messages: { role: string; content: string }[];
  body: Record<string, unknown>;
}

/**
 * Text, a value to answer as JSON, calls of tools, or an HTTP error. Arguments that are text are sent as they are.
 * A stream shows `start` at once, and waits for `rest`; it is cut off if that is null.
 */
export type Reply =
  | string
  | { start: string; rest: Promise<string | null> }
  | { json: unknown }
  | { calls: [tool: string, given: object | string][] }
  | { status: number; message?: string };
export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

/** How often each letter occurs, so that like texts are near. */
const embed = (text: string) =>
  [...'abcdefghijklmnopqrstuvwxyz'].map((letter) => text.split(letter).length - 0.9);

const usage = { prompt_tokens: 120, completion_tokens: 30 };

function send(response: ServerResponse, status: number, body: unknown) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

/** A reply that stays at `start` until the test calls `finish` with the rest, or `cutOff`. */
export function heldReply(start: string) {
  let finish: (rest: string | null) => void = () => {};
  const rest = new Promise<string | null>((resolve) => (finish = resolve));
  return { reply: { start, rest }, finish: (text: string) => finish(text), cutOff: () => finish(null) };
}

export class MockModel {
  readonly requests: ModelRequest[] = [];
  private script: Script = () => 'A scripted answer.';

  private readonly server = createServer((request, response) => {
    this.respond(request, response).catch((error) => {
      if (!response.headersSent) response.writeHead(500);
      response.end(String(error));
    });
  });

  static async start() {
    const model = new MockModel();
    await once(model.server.listen(0, '127.0.0.1'), 'listening');
    return model;
  }

  /** A provider's `base_url`. */
  get url() {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  answer(script: Script | Reply) {
    this.script = typeof script === 'function' ? script : () => script;
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  private async respond(request: IncomingMessage, response: ServerResponse) {
    if (request.method === 'GET') {
      return send(response, 200, { object: 'list', data: [{ id: 'small' }, { id: 'large' }] });
    }

    if (request.url?.endsWith('/embeddings')) {
      const { input } = (await json(request)) as { input: string[] };
      return send(response, 200, { data: input.map((text, index) => ({ index, embedding: embed(text) })) });
    }

    const body = (await json(request)) as Pick<ModelRequest, 'model' | 'messages'> & { stream?: boolean };
    const { model, messages } = body;
    const last = (role: string) => messages.findLast((message) => message.role === role)?.content ?? '';
    const asked = { model, messages, body, system: last('system'), user: last('user') };
    this.requests.push(asked);

    const scripted = await this.script(asked);
    const reply = typeof scripted === 'string' ? { start: scripted, rest: Promise.resolve('') } : scripted;
    if ('status' in reply) {
      return send(response, reply.status, { error: { message: reply.message ?? 'A scripted failure.' } });
    }
    const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
    const calls = 'calls' in reply ? reply.calls : undefined;
    const start = 'start' in reply ? reply.start : 'json' in reply ? JSON.stringify(reply.json) : null;
    const rest = 'rest' in reply ? reply.rest : Promise.resolve('');
    const tool_calls = calls?.map(([name, given], place) => ({
      id: `call_${messages.length}_${place}`,
      type: 'function',
      function: { name, arguments: asText(given) },
    }));
    const finish_reason = calls ? 'tool_calls' : 'stop';

    if (!body.stream) {
      const message = {
        role: 'assistant',
        content: calls ? null : `${start}${(await rest) ?? ''}`,
        tool_calls,
      };
      return send(response, 200, { model, choices: [{ index: 0, message, finish_reason }], usage });
    }
    const event = (chunk: object) => response.write(`data: ${JSON.stringify({ model, ...chunk })}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const numbered = tool_calls?.map((call, index) => ({ index, ...call }));
    event({ choices: [{ index: 0, delta: { role: 'assistant', content: start, tool_calls: numbered } }] });
    const content = await rest;
    if (content !== null) {
      event({ choices: [{ index: 0, delta: { content }, finish_reason }] });
      event({ choices: [], usage });
      response.write('data: [DONE]\n\n');
    }
    response.end();
  }
}
