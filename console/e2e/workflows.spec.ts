import { button, choose, pick, section, textbox } from './agents';
import { CONCIERGE, ON_ITS_WAY, openShop, phoneChannel, SAM, text, transcript, write } from './chats';
import { test } from './deliveries';
import { expect } from './harness';
import type { Errand } from './harness/errand';

const published = async (errand: Errand, path: string) =>
  (await errand.api('GET', `/definitions/${path}`)).published_body;

test('a workflow is written by form, as a draft until it is made active', async ({
  page,
  errand,
  model,
  twilio,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(422);
  await page.goto('/workflows');
  await expect(page.getByRole('heading', { name: 'No workflows yet' })).toBeVisible();
  await checkScreen('workflows-empty');
  await openShop(errand, model, phoneChannel('sms', twilio.url));
  await button(page, 'Add workflow').click();
  await textbox(page, 'Name').fill('Returns');
  await textbox(page, 'Purpose').fill('Take back what a customer does not want.');
  await button(page, 'Save workflow').click();
  await expect(page.getByText('Say what to do')).toBeVisible();
  await textbox(page, 'First step').fill('Refund it.');
  await checkScreen('workflow-add');
  await button(page, 'Save workflow').click();
  await expect(page.getByText('Only previews use a draft.')).toBeVisible();

  const step = (number: number) => page.getByRole('group', { name: `Step ${number}` });
  await pick(page, 'Tools', 'refund');
  await page.keyboard.press('Escape');
  await pick(page, 'Channels', 'sms');
  await page.keyboard.press('Escape');
  await button(page, 'Add a step').click();
  await step(2).getByLabel('Step name').fill('Ask why');
  await step(2).getByRole('textbox', { name: 'Instructions' }).fill('Ask about {{ workflow.why }}.');
  await button(page, 'Move step 2 up').click();
  await button(page, 'Save').click();
  await expect(step(1)).toContainText('no attribute of this workflow');

  await page.getByLabel('Add an attribute').first().fill('why');
  await page.keyboard.press('Enter');
  await button(page, 'Allow only certain values').click();
  await textbox(page, 'Allowed value 1').fill('007');
  await textbox(page, 'Meaning of value 1').fill('Too small');
  await page.getByLabel('Add an attribute').first().fill('items');
  await page.keyboard.press('Enter');
  await pick(page, 'Type of items', 'Whole number');
  await page.getByRole('switch', { name: 'Only for verified customers' }).check();
  await choose(page, 'State', 'Active');
  await checkScreen('workflow');
  await button(page, 'Save').click();
  await expect(page.getByText('Saved. It applies from now on.')).toBeVisible();
  expect(await published(errand, 'workflow/returns')).toEqual({
    state: 'active',
    purpose: 'Take back what a customer does not want.',
    channels: ['sms'],
    verified: true,
    attributes: {
      why: { type: 'string', values: [{ value: '007', description: 'Too small' }] },
      items: { type: 'integer' },
    },
    steps: [
      { name: 'Ask why', instructions: 'Ask about {{ workflow.why }}.' },
      { instructions: 'Refund it.', tools: ['refund'] },
    ],
  });

  await errand.signInAs(page, 'viewer');
  await page.goto('/workflows/returns');
  await expect(textbox(page, 'Purpose')).toBeDisabled();
  await expect(section(page, 'Preview')).toBeHidden();
});

test('a preview tries unsaved steps as a person, and only real chats are sent and counted', async ({
  page,
  errand,
  model,
  twilio,
  checkScreen,
}) => {
  await openShop(errand, model, phoneChannel('sms', twilio.url));
  await page.goto('/workflows/orders');
  await textbox(page, 'Instructions').fill('Mention the sample sale.');
  await page.getByRole('combobox', { name: 'As', exact: true }).click();
  await page.getByRole('option', { name: /^Sam Sample/ }).click();
  await write(page, 'Write as the customer', 'Where is my order?');
  await expect(transcript(page)).toContainText(ON_ITS_WAY);
  await expect(page.getByRole('group', { name: 'Where it stands' })).toContainText('orders · reason: late');
  expect(JSON.stringify(model.requests.at(-1)?.messages)).toMatch(/sample sale.*A-1001/);
  await checkScreen('workflow-preview');
  await button(page, 'Refund it').click();
  await expect(transcript(page)).toContainText('It is refunded.');
  await write(page, 'Write as the customer', 'Thanks');
  await expect(transcript(page)).toContainText('You are welcome.');
  await textbox(page, 'Purpose').fill('Find orders.');
  await expect(page.getByText('Start over to try that.')).toBeVisible();
  await button(page, 'Start over').click();
  await expect(transcript(page)).toBeHidden();
  await button(page, 'Discard').click();
  expect(twilio.messages).toEqual([]);
  expect(await errand.api('GET', '/inbox')).toMatchObject({ queued: 0, approvals: 0 });

  await text(errand, 'sms', SAM, 'Where is my order?');
  await expect.poll(() => twilio.messages).toHaveLength(1);
  await text(errand, 'sms', SAM, 'Thanks');
  await page.goto('/workflows');
  const cells = page.getByRole('row', { name: /^orders/ }).getByRole('cell');
  await expect(cells).toHaveText(['orders', 'Active', '1', '1', '0', '0', '2', /^\$/, /./]);
  await expect(page.getByRole('group', { name: 'Completed' })).toContainText('100%');
  await checkScreen('workflows');
  await page.getByRole('link', { name: 'the transcripts of orders' }).click();
  await expect(page.getByRole('table').locator('tbody tr')).toHaveText([/^Sam Sample/]);
});

test('a web chat is added by form, and gives its script tag', async ({
  page,
  errand,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(422);
  await errand.apply(CONCIERGE);
  await page.goto('/workflows/orders');
  await page.getByRole('link', { name: 'Add a channel' }).click();
  await choose(page, 'Type', 'Web chat');
  await pick(page, 'Agent', 'concierge');
  const sites = page.getByLabel('Sites', { exact: true }).first();
  await sites.fill('shop.example');
  await sites.press('Enter');
  await button(page, 'Save channel').click();
  await expect(sites).toHaveAttribute('aria-invalid', 'true');
  await sites.press('Backspace');
  await sites.fill('https://shop.example');
  await textbox(page, 'Opening message').fill('Hello!');
  await checkScreen('channel-add-web');
  await button(page, 'Save channel').click();
  await expect(section(page, 'On your site')).toContainText(
    `<script src="${errand.url}/chat.js" data-channel="site" defer></script>`,
  );

  await page.getByLabel('Suggestions', { exact: true }).first().fill('Yes, track my order');
  await textbox(page, 'Colour').fill('#0b7285');
  await textbox(page, 'Title').fill('Ask us');
  await checkScreen('channel-web');
  await button(page, 'Save').click();
  await expect(page.getByText('Saved. It applies from now on.')).toBeVisible();
  expect(await published(errand, 'channel/site')).toEqual({
    type: 'web',
    agent: 'concierge',
    origins: ['https://shop.example'],
    title: 'Ask us',
    color: '#0b7285',
    opening: 'Hello!',
    suggestions: ['Yes, track my order'],
  });
});

test('a tool is made to ask first, and pinned to the customer', async ({ page, errand, checkScreen }) => {
  await errand.apply(`{kind: tool, name: gift, type: http, description: Sends a gift., method: POST,
    url: 'https://shop.example/gifts', parameters: {fields: {customer: string, email: string}}}`);
  await page.goto('/tools/gift');
  await page.getByRole('switch', { name: 'Ask the customer first' }).check();
  await pick(page, 'Pin an argument', 'customer');
  await pick(page, 'Arguments that may name someone else', 'email');
  await page.keyboard.press('Escape');
  await checkScreen('tool-chat');
  await button(page, 'Save').click();
  await expect(page.getByText('Saved. It applies from now on.')).toBeVisible();
  expect(await published(errand, 'tool/gift')).toMatchObject({
    confirm: true,
    pinned: { customer: 'external_id' },
    unpinned: ['email'],
  });
});

test('hours, alerts, limits and wording are set by form', async ({ page, errand, checkScreen }) => {
  await errand.apply('{kind: channel, name: mail, type: sandbox}');
  await page.goto('/settings/chat');
  await page.getByRole('switch', { name: 'The inbox is staffed only at certain hours' }).check();
  await page.getByRole('checkbox', { name: 'Sat' }).check();
  await page.getByLabel('Until').fill('18:30');
  await button(page, 'Add an alert').click();
  await textbox(page, 'To').fill('help@shop.example');
  await textbox(page, 'Turns a day for each person').fill('20');
  await textbox(page, 'Close an idle chat after').fill('45');
  await textbox(page, 'The choice that agrees').fill('Sure');
  await textbox(page, 'The choice that agrees').clear();
  await pick(page, 'Language', 'German');
  await textbox(page, 'When a person is called').fill('Gleich kommt jemand.');
  await checkScreen('chat-settings');
  await button(page, 'Save').click();
  await expect(page.getByText('Saved. It applies from now on.')).toBeVisible();
  expect(await published(errand, 'chat_settings/default')).toEqual({
    daily_turns: 20,
    idle: '45m',
    staffed: { days: ['mon', 'tue', 'wed', 'thu', 'fri', 'sat'], from: '09:00', until: '18:30' },
    alerts: [{ channel: 'mail', to: 'help@shop.example' }],
    wording: { de: { handoff: 'Gleich kommt jemand.' } },
  });
});
