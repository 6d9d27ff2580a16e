import { readFile } from 'node:fs/promises';

import type { Page } from '@playwright/test';

import { button, choose, pick, section, textbox } from './agents';
import { inDialog } from './catalogs';
import { expect, test } from './harness';
import type { Errand } from './harness/errand';
import type { ModelRequest, Reply } from './harness/model';
import { isJudging, itemsOf, ruling, show } from './judge';

const WORKSPACE = `
kind: agent
name: router
instructions: Say what the customer asks about.
inputs: {text: required}
output: {fields: {topic: {type: string, enum: [billing, delivery, returns]}}}
---
{kind: workspace, name: default, auto: mock/small, models: {mock/small: {price: {input: 10, output: 20}}}}
`;

const QUESTIONS = [
  ...['Why two charges?', 'Send my invoice', 'My card was declined'].map((text) => [text, 'billing', 'en']),
  ...['Where is my parcel?', 'Do you ship to Norway?'].map((text) => [text, 'delivery', 'en']),
  ...['Can I return it?', 'I want to return a tent', 'Return label, please', 'How long do returns take?'].map(
    (text) => [text, 'returns', 'en'],
  ),
  ...['Retoure, bitte', 'Wo ist meine Retoure?', 'Retoure anmelden', 'Ist die Retoure gratis?'].map(
    (text) => [text, 'returns', 'de'],
  ),
];
const CASES = QUESTIONS.map(([text, topic, language]) => ({
  input: { text },
  expected: { topic },
  language,
}));

/** The first version takes every return for a delivery. The second mends that, and gets one other wrong. */
function route({ system, user }: ModelRequest): Reply {
  const isMended = system.includes('Returns too');
  if (isMended && /retur|retoure/i.test(user)) return { json: { topic: 'returns' } };
  const isBilling = /charges|card/.test(user) || (!isMended && user.includes('invoice'));
  return { json: { topic: isBilling ? 'billing' : 'delivery' } };
}

const addSet = (errand: Errand, set: object) =>
  errand.apply(JSON.stringify({ kind: 'test_set', name: 'topics', agent: 'router', ...set }));

const rows = (page: Page, table: string) =>
  page.getByRole('table', { name: table, exact: true }).locator('tbody tr');

test.beforeEach(async ({ errand, model }) => {
  await errand.apply(WORKSPACE);
  model.answer(route);
});

test('cases are typed, imported from a file and saved from a run', async ({
  page,
  errand,
  checkScreen,
  allowStatus,
}) => {
  test.slow();
  await page.goto('/agents/router');
  await page.getByRole('link', { name: 'Add a test set' }).click();
  await expect(textbox(page, 'Name')).toHaveValue('router-tests');
  await inDialog(page, 'Save test set').click();
  await expect(page.getByText('No cases yet')).toBeVisible();
  await expect(button(page, 'Run…')).toBeDisabled();

  await button(page, 'Add a case').click();
  await textbox(page, 'text').fill('My receipt is wrong');
  await pick(page, 'topic', 'billing');
  await textbox(page, 'Language').fill('no such tongue');
  allowStatus(422);
  await inDialog(page, 'Save case').click();
  await expect(textbox(page, 'Language')).toHaveAttribute('aria-invalid', 'true');
  await textbox(page, 'Language').fill('en');
  await checkScreen('test-case');
  await inDialog(page, 'Save case').click();
  await expect(rows(page, 'Cases')).toHaveText([/My receipt is wrong.*billing.*Typed/]);

  const csv = ['text;label;language', ...QUESTIONS.map((row) => row.join(';'))].join('\r\n');
  const chooser = page.waitForEvent('filechooser');
  await button(page, 'Import a file').click();
  await (await chooser).setFiles({ name: 'questions.csv', mimeType: 'text/csv', buffer: Buffer.from(csv) });
  await expect(page.getByRole('status', { name: 'Warnings' })).toBeVisible();
  await pick(page, 'The right topic is in', 'label');
  await expect(rows(page, 'The first cases').first()).toHaveText('Why two charges?billing');
  await checkScreen('test-import');
  await inDialog(page, 'Import 13 cases').click();
  await expect(rows(page, 'Cases')).toHaveCount(14);

  const run = await errand.api('POST', '/agents/router/invoke', { input: { text: 'Please take it back' } });
  await page.goto(`/logs/${run.id}`);
  await button(page, 'Save as a test case').click();
  await expect(page.getByRole('combobox', { name: 'topic' })).toHaveValue('delivery');
  await pick(page, 'topic', 'returns');
  await checkScreen('test-save-run');
  await inDialog(page, 'Save case').click();
  await expect(page.getByText('Saved as a case in router-tests.')).toBeVisible();

  await page.goto('/test-sets/router-tests');
  await expect(rows(page, 'Cases').last()).toHaveText(`Please take it backreturnsRun ${run.id}`);
  await checkScreen('test-cases');
  await page.getByRole('searchbox').fill('norway');
  await expect(rows(page, 'Cases')).toHaveCount(1);
  await button(page, 'Do you ship to Norway?').click();
  await pick(page, 'topic', 'billing');
  await inDialog(page, 'Save case').click();
  await expect(rows(page, 'Cases')).toHaveText([/billing.*Imported/]);
  await page.getByRole('searchbox').fill('receipt');
  await button(page, 'My receipt is wrong').click();
  await inDialog(page, 'Remove').click();
  await page
    .getByRole('dialog', { name: 'Remove this case?' })
    .getByRole('button', { name: 'Remove' })
    .click();
  await expect(page.getByText('No cases match')).toBeVisible();

  await page.getByRole('tab', { name: 'Settings' }).click();
  await textbox(page, 'Pass rate that it needs').fill('92.5');
  await checkScreen('test-set-settings');
  await button(page, 'Save').click();
  await expect(page.getByText('Saved. It applies from now on.')).toBeVisible();
  expect((await errand.api('GET', '/test-sets')).items).toMatchObject([{ pass_rate: 0.925, cases: 14 }]);
});

test('a required set is passed before publishing, and the versions are compared', async ({
  page,
  errand,
  checkScreen,
}) => {
  test.slow();
  await addSet(errand, { pass_rate: 0.9, cases: CASES });
  await page.goto('/agents/router');
  await section(page, 'Test sets').getByRole('switch', { name: 'Required' }).click();
  await expect(page.getByText('topics is required from now on.')).toBeVisible();
  await textbox(page, 'Instructions').fill('Say what the customer asks about. Returns too.');
  await button(page, 'Publish…').click();
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText('It must pass topics first');
  await expect(dialog).toContainText('13 cases: at least 26 runs');
  await expect(inDialog(page, 'Publish')).toBeDisabled();
  await checkScreen('publish-untested');
  await inDialog(page, 'Test it against version 1').click();
  await expect(dialog).toContainText('It has passed topics');
  await expect(inDialog(page, 'Publish')).toBeEnabled();
  await dialog.getByRole('link', { name: 'See the results' }).click();

  await expect(page.getByText('Version 2 is better than Version 1')).toBeVisible();
  // Wilson intervals of 5 and of 12 in 13.
  await expect(section(page, 'Version 1')).toContainText(/38\.5% 5 of 13 passed.*17\.7% to 64\.5%.*\$0\.02/);
  await expect(section(page, 'Version 2')).toContainText(/92\.3% 12 of 13 passed.*66\.7% to 98\.6%/);
  await expect(rows(page, 'Languages').filter({ hasText: 'German' })).toContainText(/^German40% .*100% /);
  await checkScreen('comparison');

  await button(page, '8 cases: expected returns, got delivery').click();
  await expect(rows(page, 'Results')).toHaveCount(8);
  await button(page, 'German').click();
  await expect(rows(page, 'Results')).toHaveCount(4);
  await show(page, 'Got worse');
  await expect(rows(page, 'Results')).toHaveText([/Send my invoice.*Worse.*billing.*billing.*delivery/]);
  await button(page, 'Send my invoice').click();
  await expect(dialog).toContainText('Expected "billing", got "delivery"');
  await page.reload();
  await expect(itemsOf(dialog, 'Grades')).toHaveCount(2);
  await checkScreen('comparison-case');
  await inDialog(page, 'Close').click();

  await button(page, 'Export').click();
  const download = page.waitForEvent('download');
  await page.getByRole('menuitem', { name: 'CSV' }).click();
  expect(await readFile(await (await download).path(), 'utf8')).toContain('Send my invoice');
  await page.goto('/test-sets');
  await expect(page.getByRole('row', { name: /topics/ })).toContainText('routerRequired13Passed92.3%');
  await checkScreen('test-sets');
});

test('two models are compared on many labels, and a test can be stopped', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  const labels = Array.from({ length: 20 }, (_, place) => `topic_${place}`);
  const output = { type: 'string', enum: labels };
  await errand.apply(JSON.stringify({ kind: 'agent', name: 'router', instructions: 'Label it.', output }));
  await addSet(errand, {
    cases: labels.map((label) => ({ input: { text: `About ${label}` }, expected: label })),
  });
  model.answer(({ model, user }) => ({
    json: { value: model === 'large' && user.includes('topic_7') ? 'topic_8' : /topic_\d+/.exec(user)?.[0] },
  }));

  await page.goto('/test-sets/topics?run=1');
  await choose(page, 'What to run', 'Compare two');
  const candidate = page.getByRole('group', { name: 'Candidate' });
  await candidate.getByRole('combobox', { name: 'Model', exact: true }).click();
  await page.getByRole('option', { name: 'mock' }).click();
  await expect(inDialog(page, 'Start the test')).toBeDisabled();
  await pick(page, 'Model name', 'large');
  await expect(page.getByRole('dialog')).toContainText('20 cases: at least 40 runs');
  await checkScreen('test-run');
  await inDialog(page, 'Start the test').click();
  await expect(page.getByText('No clear difference')).toBeVisible();
  const mistakes = section(page, 'Answers, by mock/large');
  await expect(rows(page, 'Commonest mistakes')).toHaveText(['topic_7topic_81']);
  await mistakes.getByText('The whole matrix').click();
  await expect(mistakes.getByRole('rowheader')).toHaveCount(20);
  await checkScreen('comparison-many');

  model.answer(() => new Promise(() => undefined));
  await errand.apply(
    JSON.stringify({
      kind: 'agent',
      name: 'router',
      instructions: 'Think.',
      output,
      limits: { timeout: '5m' },
    }),
  );
  await page.getByRole('link', { name: 'Run another…' }).click();
  await expect(page.getByRole('combobox', { name: 'Version' })).toHaveValue('Version 3, published');
  await inDialog(page, 'Start the test').click();
  await expect(page.getByRole('progressbar')).toHaveAttribute('aria-valuenow', '0');
  await checkScreen('test-running');
  await button(page, 'Stop the test').click();
  await expect(page.getByText('It was stopped')).toBeVisible();
  await page.getByRole('link', { name: 'topics' }).click();
  await expect(rows(page, 'Tests')).toHaveText([/Version 3Cancelled/, /mock\/largeFailed100% → 95%/]);
  await checkScreen('tests');
});

test('a run in its own words is saved with a rubric, in a new set', async ({ page, errand, model }) => {
  await errand.apply('{kind: agent, name: writer, instructions: Write a reminder.}');
  model.answer('Your tent is waiting.');
  const run = await errand.api('POST', '/agents/writer/invoke', { input: { item: 'tent' } });
  await page.goto(`/logs/${run.id}`);
  await button(page, 'Save as a test case').click();
  await expect(textbox(page, 'Exactly')).toHaveValue('');
  await expect(inDialog(page, 'Save case')).toBeDisabled();
  await textbox(page, 'Rubric 1').fill('It names the item.');
  await inDialog(page, 'Save case').click();
  await expect(page.getByText('Saved as a case in writer-tests.')).toBeVisible();
  const { items } = await errand.api('GET', '/test-sets/writer-tests/cases');
  expect(items[0].case).toEqual({ input: { item: 'tent' }, rubric: ['It names the item.'] });
});

const DESK = `
kind: tool
name: refund
type: log_event
description: Refunds an order.
event: refunded
parameters: {fields: {order: string}}
---
{kind: agent, name: desk, instructions: Help with refunds., tools: [refund]}
---
{kind: test_set, name: desk-tests, agent: desk}
`;

function play(request: ModelRequest): Reply {
  const { system, user, messages } = request;
  if (isJudging(request)) {
    if (user.includes('apologises')) return ruling('unsure', 'It is kind, but never says sorry.');
    return ruling('pass', 'It asks before it refunds.');
  }
  if (system.startsWith('You play a customer')) {
    const done = user.includes('is refunded');
    return { json: { done, message: done ? '' : 'It is A-1042.' } };
  }
  if (messages.at(-1)?.role === 'tool') return 'Your order is refunded.';
  return user.includes('A-1042') ? { calls: [['refund', { order: 'A-1042' }]] } : 'Which order is it?';
}

test('a simulation shows its transcript, and a person overrules a grade', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  test.slow();
  await errand.apply(DESK);
  model.answer(play);
  await page.goto('/test-sets/desk-tests');
  await button(page, 'Add a simulation').click();
  await textbox(page, 'Name').fill('Broken lamp');
  await textbox(page, 'Scenario').fill(
    'Your lamp came broken, and you want your money back. The order is A-1042.',
  );
  await textbox(page, 'First message').fill('My lamp is <b>broken</b>.');
  await textbox(page, 'Expected outcomes 1').fill('The agent asks for the order.');
  await button(page, 'Add another outcome').click();
  await textbox(page, 'Expected outcomes 2').fill('The agent apologises.');
  await inDialog(page, 'Tools').click();
  await button(page, 'Add a call').click();
  await textbox(page, 'With these arguments').fill('{"order": "A-1042"}');
  await checkScreen('simulation-new');
  await inDialog(page, 'Save simulation').click();

  await button(page, 'Run…').click();
  await inDialog(page, 'Start the test').click();
  await expect(page.getByText('Version 1 does not pass')).toBeVisible();
  await button(page, 'Broken lamp').click();
  await expect(itemsOf(page, 'Transcript')).toHaveText([
    /Simulated customerMy lamp is <b>broken<\/b>\./,
    /Which order is it\?/,
    /It is A-1042\./,
    /Called refund: mocked.*Your order is refunded\./,
  ]);
  const grades = itemsOf(page, 'Grades');
  const unsure = grades.filter({ hasText: 'apologises' });
  await expect(grades.getByRole('img', { name: 'Passed' })).toHaveCount(2);
  await expect(unsure).toContainText('The model says inconclusive');
  await unsure.getByRole('button', { name: 'Overrule…' }).click();
  await textbox(page, 'Why').fill('A refund is apology enough.');
  await button(page, 'Mark as passed').click();
  await expect(unsure).toContainText(/Marked as passed by .*A refund is apology enough/);
  await expect(page.getByText('Version 1 passes')).toBeAttached();
  await checkScreen('simulation');
  await button(page, 'Go back to the model’s grade').click();
  await expect(page.getByText('Version 1 does not pass')).toBeAttached();

  const address = page.url();
  await errand.signInAs(page, 'viewer');
  await page.goto(address);
  await expect(grades).toHaveCount(3);
  await expect(page.getByRole('button', { name: 'Overrule…' })).toHaveCount(0);
});
