import { act, button, GLAD, pick, textbox, TRIAGE } from './agents';
import { expect, test } from './harness';

test('a first agent goes from a template to published', async ({ page, errand, model, checkScreen }) => {
  model.answer({ json: { category: 'clothing' } });
  await page.goto('/');
  await expect(page.getByRole('heading', { name: 'No agents yet' })).toBeVisible();
  await checkScreen('agents-empty');

  await page.getByRole('link', { name: 'New agent' }).click();
  await expect(page.getByRole('button', { name: /^Translator/ })).toBeVisible();
  await checkScreen('agents-gallery');
  await page.getByRole('button', { name: /^Categorizer/ }).click();
  await textbox(page, 'Name').fill('Shop Départments');
  await button(page, 'Create draft').click();

  await expect(page).toHaveURL('/agents/shop-departments');
  await expect(page.getByRole('group', { name: 'Input, as sent' })).toHaveText('name: Ridgeline Rain Jacket');
  await button(page, 'Run').click();
  await expect(page.getByRole('group', { name: 'Answer' })).toContainText('clothing');
  await checkScreen('agent-template');

  await button(page, 'Publish…').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Publish' }).click();
  await expect(page.getByText('Live', { exact: true })).toBeVisible();
  const run = await errand.api('POST', '/agents/shop-departments/invoke', { input: { name: 'Wool hat' } });
  expect(run).toMatchObject({ version: 1, output: { category: 'clothing' } });
});

test('every template opens with a sample, and nothing to fix', async ({ page }) => {
  for (const title of [
    'Copywriter',
    'Feedback analyst',
    'Journey router',
    'Description writer',
    'Translator',
  ]) {
    await page.goto('/agents/new');
    await page.getByRole('button', { name: new RegExp(`^${title}`) }).click();
    await button(page, 'Create draft').click();
    await expect(page.getByRole('group', { name: 'Input, as sent' })).toContainText(/\w+: \S/);
    await expect(button(page, 'Run')).toBeEnabled();
    await expect(page.getByRole('status', { name: 'Warnings' })).toBeHidden();
  }
});

test('a blank agent needs a free name, and instructions before it is published', async ({
  page,
  errand,
  checkScreen,
}) => {
  await errand.apply(TRIAGE);
  await errand.signInAs(page, 'editor');
  await page.goto('/agents/new');
  await page.getByRole('button', { name: /^Blank agent/ }).click();
  await textbox(page, 'Name').fill('triage');
  await button(page, 'Create draft').click();
  await expect(page.getByText('That name is taken.')).toBeVisible();
  await textbox(page, 'Name').fill('greeter');
  await page.keyboard.press('Enter');

  await expect(button(page, 'Run')).toBeDisabled();
  await checkScreen('agent-blank');
  await button(page, 'Publish…').click();
  await expect(page.getByRole('dialog')).toContainText('say what the agent should do');
  await expect(button(page, 'Publish')).toBeDisabled();

  await button(page, 'Keep as a draft').click();
  await textbox(page, 'Instructions').fill('Is this a greeting?');
  await pick(page, 'Type of the answer', 'Yes or no');
  await button(page, 'Publish…').click();
  await button(page, 'Publish').click();
  await expect(page.getByText('Live', { exact: true })).toBeVisible();
  const { published_body } = await errand.api('GET', '/definitions/agent/greeter');
  expect(published_body).toMatchObject({ instructions: 'Is this a greeting?', output: 'boolean' });
});

test("the list shows today's figures as they change, and keeps its filters in the address", async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  await errand.apply(`${TRIAGE}limits: {daily_runs: 4}
---
kind: agent
name: subject-lines
description: Writes a subject line for each customer.
tags: [copy, email]
model: mock/large
instructions: Write a subject line.
---
kind: workspace
name: default
auto: mock/small
models: {mock/small: {price: {input: 1000, output: 1000}}}`);
  await errand.api('PUT', '/definitions/agent/translator', { body: { instructions: 'Translate.' } });
  await page.goto('/agents');
  const rows = page.getByRole('table', { name: 'Agents' }).locator('tbody tr');
  const triage = rows.filter({ hasText: 'triage' });
  await expect(triage).toContainText('0 of 4');

  model.answer(({ user }) => (user.includes('bad') ? { status: 500 } : GLAD));
  for (const text of ['good', 'fine', 'bad'])
    await errand.api('POST', '/agents/triage/invoke', { input: { text } });
  await expect(triage).toContainText('3 of 4');
  await expect(triage).toContainText('$0.30');
  await expect(triage.getByRole('link', { name: '1 failed run' })).toHaveAttribute('href', /state=failed/);
  await checkScreen('agents');

  await pick(page, 'Status', 'Draft');
  await expect(rows).toHaveText([/translator/]);
  await page.getByRole('searchbox').fill('subject');
  await expect(page).toHaveURL(/q=subject/);
  await page.reload();
  await button(page, 'Clear filters').click();
  await expect(page.getByRole('searchbox')).toHaveValue('');
  await pick(page, 'Tag', 'copy');
  await expect(rows).toHaveText([/subject-lines/]);
  await rows.getByText('Writes a subject line').click();
  await expect(page).toHaveURL('/agents/subject-lines');
});

test('an agent is paused, resumed, duplicated, archived and brought back', async ({
  page,
  errand,
  model,
}) => {
  model.answer(GLAD);
  await errand.apply(TRIAGE);
  const invoke = () => errand.api('POST', '/agents/triage/invoke', { input: { text: 'Fine' }, fresh: true });
  await page.goto('/agents/triage');

  await act(page, 'triage', 'Pause');
  await button(page, 'Pause').click();
  await expect(page.getByText('This agent is paused.')).toBeVisible();
  await expect.poll(invoke).toMatchObject({ reason: 'paused' });
  await act(page, 'triage', 'Resume');
  await expect.poll(invoke).toMatchObject({ state: 'succeeded' });

  await act(page, 'triage', 'Duplicate');
  await button(page, 'Duplicate').click();
  await expect(page).toHaveURL('/agents/triage-copy');
  await expect(textbox(page, 'Instructions')).toContainText('Judge this review');

  await page.goto('/agents');
  await act(page, 'triage', 'Archive');
  await button(page, 'Archive').click();
  await expect(page.getByText('triage is archived.')).toBeVisible();
  await expect(page.getByRole('link', { name: 'triage', exact: true })).toBeHidden();
  await pick(page, 'Status', 'Archived');
  await act(page, 'triage', 'Bring back');
  await expect(page.getByText('triage is back, and live.')).toBeVisible();
  await expect.poll(invoke).toMatchObject({ state: 'succeeded' });
});

test('a viewer reads an agent, and is offered no change', async ({ page, errand, checkScreen }) => {
  await errand.apply(TRIAGE);
  await errand.signInAs(page, 'viewer');
  await page.goto('/agents');
  await expect(page.getByRole('link', { name: 'triage' })).toBeVisible();
  await expect(page.getByRole('link', { name: 'New agent' })).toBeHidden();

  await page.getByRole('link', { name: 'triage' }).click();
  await expect(textbox(page, 'Instructions')).toHaveAttribute('aria-readonly', 'true');
  await expect(textbox(page, 'Description')).toBeDisabled();
  await expect(page.getByRole('button', { name: /Save|Publish|Run|Add|Remove/ })).toHaveCount(0);
  await checkScreen('agent-viewer');
  await button(page, 'Actions for triage').click();
  await expect(page.getByRole('menuitem')).toHaveText(['See its runs', 'See its usage']);
});
