import { readFile } from 'node:fs/promises';

import { button, TRIAGE } from './agents';
import { expect, test } from './harness';
import { judge, seedRuns } from './logs';
import { addSamplePeople, GROUP } from './people';

test('a period says what it would remove before it is saved', async ({ page, errand, checkScreen }) => {
  await errand.apply(`${GROUP}\n---\n{kind: segment, name: buyers, where: 'events.purchase.count > 0'}`);
  await addSamplePeople(errand);
  await page.goto('/settings/retention');

  await page.getByLabel('Whole runs').fill('90');
  await expect(page.getByText('Nothing is that old yet.')).toBeVisible();
  await page.getByLabel('Events and purchases').fill('30');
  await expect(page.getByText('This period removes 1 event for good')).toBeVisible();
  await expect(page.getByRole('link', { name: 'buyers' })).toBeVisible();
  await checkScreen('retention');

  await button(page, 'Save').click();
  await expect(page.getByText('Saved. It applies from now on.')).toBeVisible();
  await page.reload();
  await expect(page.getByLabel('Events and purchases')).toHaveValue('30');
});

test('a run whose payload was dropped says so, and a person is exported', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  await errand.apply(GROUP);
  await addSamplePeople(errand);
  await seedRuns(errand, model);
  await judge(errand, 'Kept in the log', 'ada');
  await errand.apply(`${TRIAGE}\ndrop_payloads: true`);
  await judge(errand, 'Not kept', 'ada');

  await page.goto('/logs');
  await page.getByRole('row').filter({ hasText: 'No longer kept' }).getByRole('link').click();
  await expect(page.getByText('Its payload is gone')).toBeVisible();
  await expect(button(page, 'Replay on current draft')).toBeHidden();
  await checkScreen('run-dropped');

  await page.goto('/people');
  await page.getByRole('link', { name: 'Ada Sample' }).click();
  await expect(page.getByRole('heading', { name: 'Ada Sample' })).toBeVisible();
  const download = page.waitForEvent('download');
  await button(page, 'Export').click();
  const exported: unknown = JSON.parse(await readFile(await (await download).path(), 'utf8'));
  expect(exported).toMatchObject({
    external_id: 'ada',
    runs: [{ run: { input: { text: 'Kept in the log' } } }, { run: { input: null } }],
  });
});
