// What the tests of channels and deliveries share: a stand-in for Twilio.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

import { test as base } from './harness';

export const ACCOUNT = `AC${'0'.repeat(32)}`;

/** What every media file is: a green PNG, 160 pixels wide. */
const PHOTO =
  'iVBORw0KGgoAAAANSUhEUgAAAKAAAAB4AQMAAABPbGssAAAAA1BMVEVcxIn5LsPAAAAAGUlEQVR42u3BAQ0AAADCoPdPbQ8HFAAADwYJ2AABe5SMGwAAAABJRU5ErkJggg==';

interface Twilio {
  url: string;
  messages: Record<string, string>[];
  /** The status and the error code that a message to a number gets. Any other is taken. */
  refusals: Map<string, [number, number]>;
}

export const test = base.extend<{ twilio: Twilio }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async twilio({}, use) {
    const twilio: Twilio = { url: '', messages: [], refusals: new Map() };
    const server = createServer(async (request, response) => {
      if (request.method === 'GET') return void response.end(Buffer.from(PHOTO, 'base64'));
      const message = Object.fromEntries(new URLSearchParams(await text(request)));
      twilio.messages.push(message);
      const [status, code] = twilio.refusals.get(message.To) ?? [201];
      const body = code ? { code, message: 'A sample refusal' } : { sid: `SM${'0'.repeat(32)}` };
      response.writeHead(status).end(JSON.stringify(body));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    twilio.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    await use(twilio);
    server.close().closeAllConnections();
  },
});
