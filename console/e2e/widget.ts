// The web chat widget, on a shop's page at another origin.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';

import { AxeBuilder } from '@axe-core/playwright';
import type { BrowserContext, BrowserContextOptions, Page } from '@playwright/test';

import { test as base, expect } from './harness';
import type { Errand } from './harness/errand';

export { expect };

/** One page, at every path of a free port. Its policy allows the least that the widget's docs ask for. */
export class Shop {
  /** More for the page's head and the widget's tag. Scripts and styles in the head need `nonce="shop"`. */
  head = '';
  attributes = '';

  private readonly server = createServer((_, response) => {
    const policy = `default-src 'none'; script-src ${this.errandUrl} 'nonce-shop'; connect-src ${this.errandUrl};
      style-src 'nonce-shop'; img-src data:; require-trusted-types-for 'script'`;
    response.writeHead(200, {
      'content-type': 'text/html',
      'content-security-policy': policy.replace('\n', ''),
    });
    response.end(`<!doctype html><html lang="en"><title>A sample shop</title><link rel="icon" href="data:,">
      <meta name="viewport" content="width=device-width, initial-scale=1">${this.head}
      <main><h1>A sample shop</h1><p>Tents and socks. <a href="/tents">See the tents</a></p></main>
      <script src="${this.errandUrl}/chat.js" data-channel="site" ${this.attributes} defer></script>`);
  });

  private constructor(private readonly errandUrl: string) {}

  static async start(errandUrl: string) {
    const shop = new Shop(errandUrl);
    await once(shop.server.listen(0, '127.0.0.1'), 'listening');
    return shop;
  }

  get url() {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }
}

export const CONCIERGE = `
kind: agent
name: concierge
instructions: Help the customer.
`;

/** The channel that the shop's page asks for. */
export const webChannel = (shop: Shop, agent: string, more = '') => `
kind: channel
name: site
type: web
agent: ${agent}
origins: ["${shop.url}"]
${more}
`;

/** The one code that a sandbox has been given. */
export async function sentCode(errand: Errand): Promise<string> {
  const sent = async () => {
    const { items } = await errand.api('GET', '/deliveries?limit=500');
    return items.filter(({ summary }: { summary: string }) => summary === 'Your code for our chat');
  };
  await expect.poll(sent).toHaveLength(1);
  const { content } = await errand.api('GET', `/deliveries/${(await sent())[0].id}`);
  return content.body.slice(0, 6);
}

export class Widget {
  constructor(readonly page: Page) {}

  get launcher() {
    return this.page.getByRole('button', { name: 'Open chat' });
  }

  get window() {
    return this.page.getByRole('dialog');
  }

  get log() {
    return this.window.getByRole('log');
  }

  get field() {
    return this.window.getByRole('textbox', { name: 'Message' });
  }

  /** The strip that says how the chat stands. */
  get standing() {
    return this.window.getByRole('status');
  }

  /** The agent's replies with this text that are whole. What is still streaming may yet be withdrawn. */
  reply(hasText: string) {
    return this.log.locator('.agent:not([aria-busy])').filter({ hasText });
  }

  button(name: string) {
    return this.window.getByRole('button', { name, exact: true });
  }

  async say(text: string) {
    await this.field.fill(text);
    await this.field.press('Enter');
  }

  async inNewTab() {
    const other = new Widget(await this.page.context().newPage());
    await other.page.goto(this.page.url());
    await other.launcher.click();
    return other;
  }

  /** Fails on any axe finding. With SCREENSHOTS set to a folder, saves a picture there. */
  async check(name: string) {
    const folder = process.env.SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: join(folder, `${name}.png`) });
    const { violations } = await new AxeBuilder({ page: this.page }).setLegacyMode().analyze();
    expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
  }
}

interface Fixtures {
  shop: Shop;
  /** Opens the shop's page in a browser of its own, and then the chat. An error that the page throws fails the test. */
  visit: (options?: BrowserContextOptions & { closed?: boolean }) => Promise<Widget>;
}

export const test = base.extend<Fixtures>({
  async shop({ errand }, use) {
    const shop = await Shop.start(errand.url);
    await use(shop);
    shop.stop();
  },

  async visit({ browser, shop }, use) {
    const contexts: BrowserContext[] = [];
    const errors: string[] = [];
    await use(async ({ closed, ...options } = {}) => {
      const context = await browser.newContext(options);
      contexts.push(context);
      context.on('weberror', (thrown) => errors.push(thrown.error().stack ?? thrown.error().message));
      const widget = new Widget(await context.newPage());
      await widget.page.goto(shop.url);
      if (!closed) await widget.launcher.click();
      return widget;
    });
    await Promise.all(contexts.map((context) => context.close()));
    expect(errors, "errors on the shop's page").toEqual([]);
  },
});
