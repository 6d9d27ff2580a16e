import { mergeTests } from '@playwright/test';

import { button, choose, pick, section, textbox } from './agents';
import { menu, ON_ITS_WAY, openShop, phoneChannel, SAM, text, transcript, write } from './chats';
import { test as withTwilio } from './deliveries';
import { expect, test as withWidget, webChannel } from './widget';

const test = mergeTests(withTwilio, withWidget);

const ANOTHER = '+12025550102';
const TEMPLATE = `HX${'0'.repeat(32)}`;

test('a customer in the widget is handed to a support person, and back', async ({
  page,
  errand,
  model,
  shop,
  visit,
  checkScreen,
}) => {
  await openShop(errand, model, webChannel(shop, 'concierge'));
  await errand.signInAs(page, 'support');
  await page.goto('/');
  await expect(page.getByText('Nobody is waiting.')).toBeVisible();
  await expect(menu(page).getByRole('link')).toHaveText(['Inbox', 'Approvals']);
  await checkScreen('inbox-empty');

  const widget = await visit();
  await widget.say('My tent pole is <b>broken</b>.');
  await expect(widget.log).toContainText('A colleague will help you with that.');
  await expect(menu(page).getByRole('link', { name: 'Inbox 1' })).toBeVisible();
  await expect(page).toHaveTitle('(1) Inbox · Errand');
  await section(page, 'Chats')
    .getByRole('link', { name: /^Visitor/ })
    .click();
  await expect(transcript(page)).toContainText('My tent pole is <b>broken</b>.');
  await expect(section(page, 'Details')).toContainText('Their tent pole is broken.');
  await expect(section(page, 'Customer')).toContainText('Not verified');
  await checkScreen('inbox-queued');

  await button(page, 'Take over').click();
  await expect(page.getByText('Nobody is waiting.')).toBeVisible();
  await choose(page, 'What to write', 'Note');
  await write(page, 'Note for the team', 'Third one this week.');
  await expect(transcript(page)).toContainText('Note by Sample support');
  await checkScreen('inbox-note');
  await choose(page, 'What to write', 'Reply');
  await write(page, 'Reply to the customer', 'Which pole is it?');
  await expect(widget.log).toContainText('Which pole is it?');

  const asked = model.requests.length;
  await widget.say('The long one.');
  await expect(transcript(page)).toContainText('The long one.');
  await write(page, 'Reply to the customer', 'A new one is in the post.');
  await expect(widget.log).toContainText('A new one is in the post.');
  await expect(widget.log).not.toContainText('Third one');
  expect(model.requests).toHaveLength(asked);

  await button(page, 'Hand back').click();
  await expect(transcript(page)).toContainText('handed it back');
  await widget.say('One more thing.');
  await expect(widget.log).toContainText('How can I help?');
  await button(page, 'Resolve').click();
  await expect(page.getByText('This chat is closed.')).toBeVisible();
  await choose(page, 'Which chats', 'Closed');
  await expect(section(page, 'Chats').getByRole('link')).toContainText('Handed off');
});

test('support approves a call, has an account, and is led from any other page to the inbox', async ({
  page,
  errand,
  model,
  twilio,
  checkScreen,
}) => {
  await openShop(errand, model, phoneChannel('sms', twilio.url));
  await errand.signInAs(page, 'support');
  await text(errand, 'sms', SAM, 'Where is my order?');
  await expect.poll(() => twilio.messages).toHaveLength(1);
  await text(errand, 'sms', SAM, 'Refund it');

  await page.goto('/settings/keys');
  await menu(page).getByRole('link', { name: 'Approvals 1' }).click();
  await expect(page.getByRole('group', { name: 'Arguments of refund' })).toContainText('A-1001');
  await checkScreen('approvals');
  await page.getByRole('link', { name: 'Read the chat' }).click();
  await expect(section(page, 'Customer')).toContainText(SAM);
  await expect(section(page, 'Collected by the agent')).toContainText('late');
  await expect(section(page, 'Recent activity')).toContainText('item: Tent');
  await expect(page.getByRole('group', { name: 'About this chat' }).getByRole('link')).toHaveCount(0);
  await checkScreen('inbox-approval');
  await button(page, 'Approve').click();
  await expect(transcript(page)).toContainText('Sample support approved the call');
  await expect.poll(() => twilio.messages.at(-1)?.Body).toBe('It is refunded.');

  const inInbox = page.url();
  await page.goto(inInbox.replace('/inbox/', '/chats/'));
  await expect(page).toHaveURL(inInbox);
  await page.goto('/approvals');
  await errand.apply('{kind: agent, name: clerk, instructions: Do as asked., tools: [refund]}');
  const request = { agent: 'clerk', objective: 'Refund it', mode: 'interactive', user: 'sample-1' };
  await errand.api('POST', '/background/conversations', request);
  await expect(page.getByRole('article')).toContainText('clerk · In the background');
  await button(page, 'Reject').click();
  await expect(page.getByRole('heading', { name: 'Nothing waits for approval' })).toBeVisible();
  await page.getByRole('button', { name: /^Account menu/ }).click();
  await page.getByRole('menuitem', { name: 'Your account' }).click();
  await expect(page.getByRole('heading', { name: 'Your account' })).toBeVisible();
});

test('colleagues share the queue, and see photos, failures and what became of a reply', async ({
  page,
  errand,
  model,
  twilio,
  checkScreen,
}) => {
  await openShop(errand, model, phoneChannel('sms', twilio.url));
  const chats = section(page, 'Chats').getByRole('link');
  await page.goto('/inbox');
  const photo = { NumMedia: '1', MediaUrl0: `${twilio.url}/media/1`, MediaContentType0: 'image/png' };
  await text(errand, 'sms', SAM, 'It came broken.', photo);
  await expect(chats).toHaveCount(1);
  await text(errand, 'sms', ANOTHER, 'Crash');
  await expect(chats).toHaveText([/^Sam Sample/, /^\+12025550102/]);
  await expect.poll(() => twilio.messages).toHaveLength(2);

  await chats.last().click();
  await page.getByText('Why the agent could not answer').click();
  await expect(transcript(page)).toContainText('The sample model is down.');
  await textbox(page, 'Reply to the customer').fill('Half a thought');
  await chats.first().click();
  await expect(page.getByRole('img', { name: 'Photo 1 from the customer' })).toHaveJSProperty(
    'naturalWidth',
    160,
  );
  await expect(textbox(page, 'Reply to the customer')).toBeEmpty();
  await pick(page, 'Assigned to', 'Sample Admin');
  await choose(page, 'Which chats', 'Mine 1');
  await expect(chats).toHaveText([/for Sample Admin$/]);
  twilio.refusals.set(SAM, [400, 21211]);
  await write(page, 'Reply to the customer', 'I am sorry about that.');
  await expect(transcript(page).getByRole('listitem').last()).toContainText('A message was not sent');
  await expect(transcript(page).getByRole('listitem').filter({ hasText: 'I am sorry' })).toContainText(
    'Failed',
  );
  await checkScreen('inbox-photo');
  const sams = page.url();
  await choose(page, 'Which chats', 'Queue 1');
  await chats.filter({ hasText: ANOTHER }).click();
  await expect(textbox(page, 'Reply to the customer')).toHaveValue('Half a thought');

  await errand.signInAs(page, 'viewer');
  await page.goto(sams);
  await expect(section(page, 'Details')).toContainText('Sample Admin');
  await expect(button(page, 'Take over')).toBeHidden();
  await errand.signInAs(page, 'support');
  await page.goto(sams);
  await expect(page.getByText('Sample Admin is answering.')).toBeVisible();
  await button(page, 'Take over').click();
  await expect(textbox(page, 'Reply to the customer')).toBeVisible();
});

test('a template is asked for once WhatsApp’s window has closed', async ({
  page,
  errand,
  model,
  twilio,
  checkScreen,
}) => {
  await openShop(errand, model, phoneChannel('whatsapp', twilio.url));
  await text(errand, 'whatsapp', SAM, 'It came broken.');
  await expect.poll(() => twilio.messages).toHaveLength(1);
  // The server's clock cannot be moved on by a day from here.
  const [{ id }] = (await errand.api('GET', '/chats')).items;
  const json = { ...(await errand.api('GET', `/chats/${id}`)), needs_template: true };
  await page.route(`**/api/v1/chats/${id}`, (route) => route.fulfill({ json }));

  await page.goto(`/inbox/${id}`);
  await textbox(page, 'Template’s content SID').fill(TEMPLATE);
  await textbox(page, 'Its words, for the record').fill('Sam, may we write about your order?');
  await button(page, 'Add a variable').click();
  await textbox(page, 'Variable 1').fill('Sam');
  await checkScreen('inbox-template');
  await button(page, 'Send the template').click();
  await expect
    .poll(() => twilio.messages[1])
    .toMatchObject({ ContentSid: TEMPLATE, ContentVariables: '{"1":"Sam"}' });
});

test('a transcript is found by its filters, its person, its run and its reply, and deleted', async ({
  page,
  errand,
  model,
  twilio,
  checkScreen,
}) => {
  await openShop(errand, model, phoneChannel('sms', twilio.url));
  await page.goto('/chats');
  await expect(page.getByRole('heading', { name: 'No chats yet' })).toBeVisible();
  await text(errand, 'sms', SAM, 'Where is my order?');
  await text(errand, 'sms', ANOTHER, 'Hello');
  await expect.poll(() => twilio.messages).toHaveLength(2);
  const rows = page.getByRole('table').locator('tbody tr');
  await expect(rows).toHaveCount(2);
  await checkScreen('transcripts');
  await pick(page, 'Workflow', 'orders');
  await expect(rows).toHaveText([/^Sam Sample/]);

  await rows.click();
  await expect(transcript(page)).toContainText(ON_ITS_WAY);
  const its = page.url();
  await page.getByText('Called my_details').click();
  await expect(page.getByRole('group', { name: 'Result of my_details' })).toContainText('A-1001');
  await checkScreen('transcript');
  await page.getByRole('link', { name: /^Open plan/ }).click();
  await expect(page.getByText('Chat on sms')).toBeVisible();
  await page.getByRole('link', { name: 'Transcript', exact: true }).click();
  await page.getByRole('link', { name: 'Open their profile' }).click();
  await expect(section(page, 'Chats').getByRole('link')).toHaveAttribute('href', new URL(its).pathname);
  await checkScreen('person-chats');
  await section(page, 'Messages').getByRole('link').click();
  await page.getByRole('link', { name: /^Chat \d/ }).click();
  await expect(page).toHaveURL(its);

  await button(page, 'Delete').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
  await expect(rows).toHaveText([/^\+12025550102/]);
});
