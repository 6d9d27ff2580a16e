// A scripted model that speaks OpenAI's chat API, on loopback.
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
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

/** Text, a value to answer as JSON, calls of tools, or an HTTP error. Arguments that are text are sent as they are. */
export type Reply =
  | string
  | { json: unknown }
  | { calls: [tool: string, given: object | string][] }
  | { status: number; message?: string };
export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

/** How often each letter occurs, so that like texts are near. */
const embed = (text: string) =>
  [...'abcdefghijklmnopqrstuvwxyz'].map((letter) => text.split(letter).length - 0.9);

export class MockModel {
  readonly requests: ModelRequest[] = [];
  private script: Script = () => 'A scripted answer.';

  private readonly server = createServer((request, response) => {
    this.respond(request).then(
      ([status, body]) =>
        response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
      (error) => response.writeHead(500).end(String(error)),
    );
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

  private async respond(request: IncomingMessage): Promise<[number, unknown]> {
    if (request.method === 'GET') return [200, { object: 'list', data: [{ id: 'small' }, { id: 'large' }] }];

    if (request.url?.endsWith('/embeddings')) {
      const { input } = (await json(request)) as { input: string[] };
      return [200, { data: input.map((text, index) => ({ index, embedding: embed(text) })) }];
    }

    const body = (await json(request)) as Pick<ModelRequest, 'model' | 'messages'>;
    const { model, messages } = body;
    const last = (role: string) => messages.findLast((message) => message.role === role)?.content ?? '';
    const asked = { model, messages, body, system: last('system'), user: last('user') };
    this.requests.push(asked);

    const reply = await this.script(asked);
    if (typeof reply !== 'string' && 'status' in reply) {
      return [reply.status, { error: { message: reply.message ?? 'A scripted failure.' } }];
    }
    const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
    const calls = typeof reply !== 'string' && 'calls' in reply ? reply.calls : undefined;
    const content = typeof reply === 'string' ? reply : 'json' in reply ? JSON.stringify(reply.json) : null;
    const tool_calls = calls?.map(([name, given], place) => ({
      id: `call_${messages.length}_${place}`,
      type: 'function',
      function: { name, arguments: asText(given) },
    }));
    const message = { role: 'assistant', content, tool_calls };
    const choice = { index: 0, message, finish_reason: calls ? 'tool_calls' : 'stop' };
    return [200, { model, choices: [choice], usage: { prompt_tokens: 120, completion_tokens: 30 } }];
  }
}
