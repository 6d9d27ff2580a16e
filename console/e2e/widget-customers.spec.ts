// Known customers in the web chat: by a one-time code, and by a token from the shop's own server.
import { createHmac } from 'node:crypto';

import type { Reply } from './harness/model';
import { CONCIERGE, expect, sentCode, test, webChannel, type Widget } from './widget';

test.use({ signedIn: false });

const SECRET = 'a-sample-secret-of-some-length';

const TASK = `
kind: channel
name: mail
type: sandbox
---
kind: tool
name: move
description: Moves the customer's delivery.
type: update_profile
attributes: [delivery_day]
confirm: true
---
kind: workflow
name: move-delivery
purpose: Move a delivery to another day.
verified: true
steps:
  - {name: Move it, instructions: Move the delivery., tools: [move]}
`;

test.beforeEach(async ({ errand, shop }) => {
  const channel = webChannel(shop, 'concierge', `secret: ${SECRET}\ncodes_by: mail`);
  await errand.apply([CONCIERGE, TASK, channel].join('---'));
  await errand.call('POST', '/users/track', {
    attributes: [
      { external_id: 'wren', first_name: 'Wren', email: 'wren@example.com', delivery_day: 'Monday' },
      { external_id: 'lark', first_name: 'Lark' },
    ],
  });
});

function tokenFor(externalId: string, secret = SECRET) {
  const expires = Math.floor(Date.now() / 1000) + 3600;
  return `${expires}.${createHmac('sha256', secret).update(`${expires}.${externalId}`).digest('hex')}`;
}

const identify = ({ page }: Widget, external_id: string, token = tokenFor(external_id)) =>
  page.evaluate((customer) => window.ErrandChat?.identify(customer), { external_id, token });

test('a visitor signs in by a code, and moves a delivery after confirming', async ({
  visit,
  errand,
  model,
}) => {
  model.answer('Please sign in first.');
  const widget = await visit();
  await widget.say('Can I move my delivery?');
  await expect(widget.reply('Please sign in first.')).toBeVisible();

  await widget.button('Sign in').click();
  await widget.window.getByLabel('Your email address').fill('Wren@example.com');
  await widget.button('Send me a code').click();
  const field = widget.window.getByLabel('Six-digit code');
  await field.fill('12345');
  await field.press('Enter');
  await expect(widget.window.getByRole('alert')).toHaveText('That code is wrong or has expired.');
  await widget.check('widget-code');
  await field.fill(await sentCode(errand));
  await field.press('Enter');
  await expect(widget.window).toContainText('Signed in as Wren');
  await expect(widget.log).toContainText('Can I move my delivery?');

  const script: Reply[] = [
    { calls: [['start_workflow', { name: 'move-delivery' }]] },
    { calls: [['move', { values: { delivery_day: 'Friday' } }]] },
  ];
  model.answer(() => script.shift() ?? 'It now comes on Friday.');
  const day = async () => {
    const { users } = await errand.call('POST', '/users/export/ids', { external_ids: ['wren'] });
    return users[0].custom_attributes.delivery_day;
  };
  await widget.say('To Friday, please');
  await expect(widget.button('No')).toBeVisible();
  expect(await day()).toBe('Monday');
  await widget.check('widget-confirm');
  await widget.button('Yes').click();
  await expect(widget.reply('It now comes on Friday.')).toBeVisible();
  expect(await day()).toBe('Friday');

  await test.step('they stay signed in in this tab alone, until they sign out', async () => {
    await widget.page.reload();
    await expect(widget.reply('It now comes on Friday.')).toBeVisible();
    const other = await widget.inNewTab();
    await expect(other.button('Sign in')).toBeVisible();
    await expect(other.log).not.toContainText('delivery');
    await widget.button('Sign out').click();
    await expect(widget.window).not.toContainText(/Wren|Friday/);
  });
});

test("the page says who is there, and nothing of theirs outlasts the page's word", async ({
  visit,
  model,
}) => {
  model.answer(({ user }) => `Heard: ${user}`);
  const widget = await visit();
  await identify(widget, 'wren');
  await widget.say('A private matter');
  await expect(widget.reply('Heard: A private matter')).toBeVisible();

  await widget.page.reload();
  await expect(widget.button('Sign in')).toBeVisible();
  await expect(widget.log).not.toContainText('private');
  await identify(widget, 'wren');
  await expect(widget.reply('Heard: A private matter')).toBeVisible();

  await widget.field.fill('Half a thought');
  await identify(widget, 'lark');
  await expect(widget.window).toContainText('Signed in as Lark');
  await expect(widget.log).not.toContainText('private');
  await expect(widget.field).toHaveValue('');

  await identify(widget, 'wren', tokenFor('lark'));
  await expect(widget.standing).toHaveText('Your session has ended.');
  await expect(widget.window).not.toContainText(/Wren|Lark|private/);

  const other = await widget.inNewTab();
  await identify(other, 'wren');
  await expect(other.log).toContainText('private');
  await widget.page.evaluate(() => window.ErrandChat?.signOut());
  await expect(other.window).not.toContainText(/Wren|private/);
});

test('a token that has stopped working is renewed unnoticed', async ({ visit, errand, shop, model }) => {
  model.answer(({ user }) => `Heard: ${user}`);
  let secret = SECRET;
  await errand.apply(webChannel(shop, 'concierge', `secret: ${secret}\nanonymous: false`));
  const widget = await visit({ closed: true });
  await widget.page.evaluate(() => window.ErrandChat?.open());
  await expect(widget.standing).toHaveText('Please sign in to chat with us.');
  await expect(widget.field).toBeHidden();

  await widget.page.exposeFunction('freshToken', () => tokenFor('wren', secret));
  await widget.page.evaluate('ErrandChat.identify({ external_id: "wren", token: () => freshToken() })');
  await widget.say('one');
  await expect(widget.reply('Heard: one')).toBeVisible();

  secret = 'another-secret-of-quite-some-length';
  await errand.apply(webChannel(shop, 'concierge', `secret: ${secret}\nanonymous: false`));
  await widget.say('two');
  await expect(widget.log).toContainText(/Heard: one.*Heard: two/s);
});

test('a message that comes after the session has ended is given back', async ({ visit, errand, shop }) => {
  const widget = await visit();
  await identify(widget, 'wren');
  await expect(widget.window).toContainText('Signed in as Wren');
  // Or the stream might notice first.
  await widget.page.route('**/events*', (route) => route.abort());
  await widget.page.evaluate(() => dispatchEvent(new Event('online')));
  await expect(widget.standing).toHaveText('Reconnecting…');

  await errand.apply(webChannel(shop, 'concierge', 'secret: another-secret-of-quite-some-length'));
  await widget.say('Something long');
  await expect(widget.standing).toHaveText('Your session has ended.');
  await expect(widget.field).toHaveValue('Something long');
});
