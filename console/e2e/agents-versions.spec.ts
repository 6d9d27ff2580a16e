import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';

import { act, button, GLAD, saveDraft, textbox, TRIAGE } from './agents';
import { expect, test } from './harness';

test.beforeEach(({ errand }) => errand.apply(TRIAGE));

const SAVED = '/definitions/agent/triage';

test('a draft changes nothing until it is published, and an old version is one click away', async ({
  page,
  errand,
  checkScreen,
}) => {
  await page.goto('/agents/triage');
  await textbox(page, 'Instructions').fill('Judge this complaint of {{ input.product }}.');
  await page.keyboard.press('ControlOrMeta+s');
  await expect(page.getByText('Newer draft')).toBeVisible();
  expect(await errand.api('GET', SAVED)).toMatchObject({ latest: 2, published: 1 });

  await textbox(page, 'Runs a day').fill('500');
  await button(page, 'Publish…').click();
  const dialog = page.getByRole('dialog', { name: 'Publish version 3' });
  await expect(dialog.getByRole('deletion').locator('mark')).toHaveText('review');
  await expect(dialog.getByRole('insertion')).toContainText(['complaint', 'limits', 'daily_runs: 500']);
  await checkScreen('agent-publish');
  await button(page, 'Publish').click();
  await expect(dialog).toBeHidden();
  expect(await errand.api('GET', SAVED)).toMatchObject({ latest: 3, published: 3 });

  await page.getByRole('tab', { name: 'Versions' }).click();
  await page.getByRole('button', { name: /^Version 2/ }).click();
  await expect(page).toHaveURL(/version=2/);
  await page.reload();
  await expect(page.getByRole('insertion')).toHaveText([/complaint/]);
  await checkScreen('agent-versions');
  await page.getByRole('button', { name: /^Version 1/ }).click();
  await button(page, 'Restore and publish').click();
  await expect(page.getByRole('button', { name: /^Version 4/ })).toContainText('Published');
  await page.getByRole('tab', { name: 'Edit' }).click();
  await expect(textbox(page, 'Instructions')).toHaveText('Judge this review of {{ input.product }}.');
});

test('an agent says what uses it, and is not archived from under that', async ({
  page,
  errand,
  model,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(409, 422);
  model.answer(GLAD);
  await page.goto('/agents/triage?tab=used-by');
  await expect(page.getByRole('heading', { name: 'Nothing uses this agent yet' })).toBeVisible();

  await writeFile(join(errand.dir, 'reviews.csv'), 'id,text,product\n1,Keeps tea hot all day.,mug\n');
  await errand.cli('import', 'catalog', 'reviews', 'reviews.csv');
  await errand.api('PUT', '/catalogs/reviews/fields/verdict', { agent: 'triage' });
  const use = page.getByRole('table', { name: 'Used by' }).getByRole('link', { name: 'reviews' });
  await expect(use).toHaveAttribute('href', '/catalogs/reviews');
  await checkScreen('agent-used-by');

  await act(page, 'triage', 'Archive');
  await button(page, 'Archive').click();
  await expect(page.getByRole('alert')).toContainText('reviews');
  expect((await errand.api('GET', SAVED)).state).toBe('active');

  await page.getByRole('tab', { name: 'Edit' }).click();
  await expect(page.getByRole('group', { name: 'Input, as sent' })).toContainText('Keeps tea hot');
  await textbox(page, 'Instructions').fill('Weigh this review.');
  await button(page, 'Publish…').click();
  await expect(page.getByRole('dialog').getByRole('link', { name: 'reviews' })).toBeVisible();
  await expect(page.getByRole('dialog')).toContainText('none is filled again until someone asks');
});

test('unsaved edits survive a wrong click and a reload, until they are discarded', async ({ page }) => {
  await page.goto('/agents/triage');
  await textbox(page, 'Instructions').fill('Half a thought');
  await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Agents' }).click();
  await page.getByRole('link', { name: 'triage' }).click();
  await expect(textbox(page, 'Instructions')).toHaveText('Half a thought');
  await page.reload();
  await expect(textbox(page, 'Instructions')).toHaveText('Half a thought');

  await button(page, 'Discard').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Discard' }).click();
  await expect(textbox(page, 'Instructions')).toContainText('Judge this review');
  await page.reload();
  await expect(button(page, 'Save draft')).toBeDisabled();
});

test("a colleague's save is explained, and both sets of edits are kept", async ({
  page,
  errand,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(409);
  // With no live updates, it is the save that finds out.
  await page.route('**/api/v1/events', () => undefined);
  await page.goto('/agents/triage');
  await textbox(page, 'Instructions').fill('My wording');
  const { body } = await errand.api('GET', SAVED);
  await errand.api('PUT', SAVED, { body: { ...body, instructions: 'Their wording', temperature: 0.2 } });

  await button(page, 'Save draft').click();
  const conflict = page.getByRole('alert').filter({ hasText: 'saved version 2 while you were editing' });
  await expect(conflict).toContainText('You both changed the instructions.');
  await button(page, 'Show their changes').click();
  await expect(conflict.getByRole('insertion')).toContainText(['temperature: 0.2', 'Their wording']);
  await checkScreen('agent-conflict');

  await button(page, 'Combine with my edits').click();
  await saveDraft(page, 3);
  expect((await errand.api('GET', SAVED)).body).toMatchObject({
    instructions: 'My wording',
    temperature: 0.2,
  });
});

test("an editor without edits follows a colleague's save", async ({ page, errand }) => {
  await page.goto('/agents/triage');
  await expect(textbox(page, 'Instructions')).toContainText('Judge');
  await errand.apply(TRIAGE.replace('Judge', 'Weigh'));
  await expect(textbox(page, 'Instructions')).toContainText('Weigh');
  await expect(page.getByText('Unsaved edits')).toBeHidden();
});
