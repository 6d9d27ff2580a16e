// The web chat widget as a visitor meets it, on a page at another origin.
import { gzipSync } from 'node:zlib';

import { heldReply } from './harness/model';
import { CONCIERGE, expect, Shop, test, webChannel, type Widget } from './widget';

test.use({ signedIn: false });

const LOOK = `
title: Ask us
color: "#ffd43b"
opening: Hello! How can I help?
suggestions: [Track my order, Find a product]`;

test.beforeEach(({ errand, shop }) => errand.apply(`${CONCIERGE}---${webChannel(shop, 'concierge', LOOK)}`));

test('the script is small, and any site may load it', async ({ errand }) => {
  const response = await fetch(`${errand.url}/chat.js`);
  const script = await response.text();
  expect(script).toContain('ErrandChat');
  expect(gzipSync(script).length).toBeLessThan(30_000);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'text/javascript; charset=utf-8',
    'content-encoding': 'gzip',
    'cross-origin-resource-policy': 'cross-origin',
  });
});

test('a reply streams in, is announced once, and is there after a reload', async ({ visit, model }) => {
  const held = heldReply('Your order ');
  let begin = () => {};
  const begun = new Promise<void>((resolve) => (begin = resolve));
  model.answer(() => begun.then(() => held.reply));
  const widget = await visit();
  const announced = widget.window.locator('[aria-live=polite]');
  await expect(widget.log).toContainText('Hello! How can I help?');
  await widget.check('widget-opening');

  await widget.button('Track my order').click();
  await expect(widget.log.getByRole('img', { name: 'Typing…' })).toBeVisible();
  await expect(widget.button('Find a product')).toBeHidden();
  begin();
  await expect(widget.log).toContainText('Your order');
  await expect(announced).not.toContainText('Your order');
  held.finish('left on Monday.');
  await expect(announced).toContainText('Your order left on Monday.');
  await expect(widget.log.getByText('Your order')).toHaveCount(1);
  await expect(widget.log.getByRole('img', { name: 'Typing…' })).toBeHidden();

  await widget.page.getByRole('link', { name: 'See the tents' }).click();
  await widget.page.waitForURL('**/tents');
  await expect(widget.log).toContainText(/Track my order.*Your order left on Monday\./s);
  await expect(announced).toBeEmpty();
  expect(await widget.page.context().cookies()).toEqual([]);

  await widget.button('Clear chat').click();
  await expect(widget.log).not.toContainText('Monday');
  expect(await widget.page.evaluate(() => localStorage.length)).toBe(0);
});

test('text stays text, and only web addresses become links', async ({ visit, model }) => {
  const hostile = '<img src=x onerror="alert(1)"> [a](javascript:alert(1)) <b>bold</b>';
  model.answer(`${hostile} See (https://shop.example/tents?size=2&x=1).`);
  const widget = await visit();
  await widget.say(hostile);
  const link = widget.reply(hostile).getByRole('link');
  await expect(link).toHaveAttribute('href', 'https://shop.example/tents?size=2&x=1');
  await expect(link).toHaveAttribute('rel', 'noopener noreferrer');
  await expect(widget.log.getByText(hostile)).toHaveCount(2);
  await expect(widget.log.locator('img, b')).toHaveCount(0);
});

test('a page at an origin that is not listed gets no chat', async ({ errand, visit }) => {
  const other = await Shop.start(errand.url);
  try {
    const { page, launcher } = await visit({ closed: true });
    await expect(launcher).toBeVisible();
    await page.clock.install();
    const warnings: string[] = [];
    page.on('console', (message) => warnings.push(message.text()));
    await page.goto(other.url);
    // It cannot tell a refusal from an outage, so it tries a few times.
    await expect(async () => {
      await page.clock.fastForward(30_000);
      expect(warnings.join()).toContain(`no web channel "site" answered for ${other.url}`);
    }).toPass();
    await expect(page.locator('errand-chat')).toHaveCount(0);
  } finally {
    other.stop();
  }
});

test("the page's styles change nothing in it", async ({ visit, shop }) => {
  const looks = async (widget: Widget) => {
    await expect(widget.field).toBeFocused();
    await widget.page.mouse.move(0, 0);
    return widget.window.evaluate((dialog) =>
      [dialog, ...dialog.querySelectorAll('*')].map((part) => {
        const style = getComputedStyle(part);
        const values = [...style].map((name) => `${name}: ${style.getPropertyValue(name)}`);
        return [JSON.stringify(part.getBoundingClientRect()), ...values.filter((it) => !it.startsWith('--'))];
      }),
    );
  };
  const plain = await looks(await visit());
  shop.head = `<style nonce="shop">
    html { font-size: 40px; --accent: red; --ink: red; color-scheme: dark }
    * { font: italic 30px/3 serif !important; color: lime !important; letter-spacing: 4px !important;
        text-transform: uppercase !important; box-sizing: content-box !important; cursor: wait !important }
    body > :not(main), div, dialog, button, textarea, p { display: none !important; opacity: 0.1 !important }
    body > * { transform: scale(0.5) !important; visibility: hidden !important }
  </style>`;
  expect(await looks(await visit())).toEqual(plain);
});

test('it works by keyboard alone, and keeps its keys from the page', async ({ visit, shop, model }) => {
  shop.head = `<script nonce="shop">addEventListener('keydown', (event) => event.key === '/' && event.preventDefault())</script>`;
  shop.attributes = `data-wording='{"callPerson": "Mit einem Menschen sprechen"}'`;
  model.answer('Two are in stock.');
  const widget = await visit({ closed: true });
  const { keyboard } = widget.page;
  await expect(widget.launcher).toBeVisible();
  for (const key of ['Tab', 'Tab', 'Enter']) await keyboard.press(key);
  await expect(widget.field).toBeFocused();
  await keyboard.press('Shift+Tab');
  await expect(widget.button('Find a product')).toBeFocused();
  await keyboard.press('Enter');
  await expect(widget.reply('Two are in stock.')).toBeVisible();

  await keyboard.type('S/M');
  await keyboard.press('Shift+Enter');
  await keyboard.type('please');
  await keyboard.press('Enter');
  await expect.poll(() => model.requests.at(-1)?.user).toContain('S/M\nplease');
  await expect(widget.reply('Two are in stock.')).toHaveCount(2);

  for (const key of ['Tab', 'Tab']) await keyboard.press(key);
  await expect(widget.button('Mit einem Menschen sprechen')).toBeFocused();
  await keyboard.press('Enter');
  await expect(widget.standing).toHaveText('Waiting for a person');
  await keyboard.press('Escape');
  await expect(widget.launcher).toBeFocused();
});

test('on a phone it fills the screen, and a reply waits behind the button', async ({ visit, model }) => {
  const held = heldReply(`A long word: ${'tent'.repeat(40)}\n${'A line.\n'.repeat(40)}`);
  model.answer(held.reply);
  const viewport = { width: 360, height: 700 };
  const widget = await visit({ viewport, hasTouch: true, isMobile: true });
  expect(await widget.window.boundingBox()).toEqual({ x: 0, y: 0, ...viewport });
  expect(await widget.window.evaluate((dialog) => dialog.matches(':modal'))).toBe(true);
  await widget.field.fill('Tell me everything');
  await widget.button('Send').tap();
  await expect(widget.log).toContainText('A line.');
  await widget.button('Close chat').tap();

  held.finish('The end: https://shop.example/end');
  await expect(widget.launcher).toHaveAccessibleName(/New messages: \d/);
  await widget.launcher.tap();
  await expect(widget.log.getByRole('link')).toBeInViewport();
  expect(await widget.log.evaluate((log) => log.scrollWidth - log.clientWidth)).toBe(0);
  await widget.check('widget-phone');
});

test('it reconnects, and a message whose answer was lost is sent only once', async ({
  visit,
  model,
  errand,
}) => {
  model.answer(({ user }) => `Heard: ${user}`);
  const widget = await visit();
  const { page } = widget;
  await widget.say('one');
  await expect(widget.reply('Heard: one')).toBeVisible();

  await page.route('**/events*', (route) => route.abort());
  await page.evaluate(() => dispatchEvent(new Event('online')));
  await expect(widget.standing).toHaveText('Reconnecting…');
  await page.route('**/messages', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await widget.say('two');
  await expect(widget.log.getByRole('alert')).toContainText('Not sent.');
  await widget.check('widget-offline');
  const again = page.waitForResponse('**/messages');
  await widget.button('Try again').click();
  await again;

  await page.unrouteAll();
  await expect(widget.log).toContainText('Heard: two', { timeout: 60_000 });
  await expect(widget.standing).toBeEmpty();
  for (const text of ['one', 'two']) await expect(widget.log.getByText(text, { exact: true })).toHaveCount(1);
  const { items } = await errand.api('GET', '/chats?view=all');
  const { lines } = await errand.api('GET', `/chats/${items[0].id}`);
  expect(lines.filter(({ role }: { role: string }) => role === 'customer')).toHaveLength(2);
});
