import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

import type { Page } from '@playwright/test';

import { button, GLAD, pick, section, TRIAGE } from './agents';
import { expect, test } from './harness';
import { judge, seedRuns } from './logs';

const rows = (page: Page) => page.getByRole('table', { name: 'Runs' }).locator('tbody tr');

test("a run's output has room on a laptop's screen", async ({ page, errand, model }) => {
  await seedRuns(errand, model);
  await page.goto('/logs');
  const output = page.getByRole('columnheader', { name: 'Output' });
  for (const width of [1024, 1200, 1280, 1440]) {
    await page.setViewportSize({ width, height: 800 });
    await expect.poll(async () => (await output.boundingBox())?.width).toBeGreaterThan(120);
  }
});

test('filters narrow the log, live in the URL, and hold for the export', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  await page.goto('/logs');
  await expect(page.getByText('No runs yet')).toBeVisible();
  await seedRuns(errand, model);
  await expect(rows(page)).toHaveCount(8);
  await checkScreen('logs');

  await pick(page, 'Model', 'mock/large');
  await expect(rows(page)).toContainText(['tagline', 'tagline']);
  await button(page, 'Reset').click();
  await page.getByRole('searchbox').fill('customer-2');
  await expect(rows(page)).toContainText(['Leaked on the first night']);
  await expect(rows(page)).toHaveCount(1);
  await button(page, 'Reset').click();

  await pick(page, 'Agent', 'triage');
  await pick(page, 'Version', 'Version 1');
  await pick(page, 'Source', 'API');
  await pick(page, 'Time', 'Last hour');
  await pick(page, 'Outcome', 'Succeeded');
  await expect(page).toHaveURL(/agent=triage&version=1&source=api&last=1h&state=succeeded$/);
  await page.reload();
  await expect(rows(page)).toHaveCount(5);

  const download = page.waitForEvent('download');
  await button(page, 'Export').click();
  await page.getByRole('menuitem', { name: 'JSON Lines' }).click();
  const lines = (await readFile(await (await download).path(), 'utf8')).trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject(
    Array(5).fill({ agent: 'triage', state: 'succeeded' }),
  );

  await pick(page, 'Time', 'Between…');
  await page.getByLabel('Until').fill('2020-01-01T00:00');
  await expect(page.getByText('No runs match')).toBeVisible();
});

test('a paused log counts what arrives, and older runs are a page away', async ({ page, errand, model }) => {
  model.answer(GLAD);
  await errand.apply(TRIAGE);
  await judge(errand, 'The oldest');
  await Promise.all(Array.from({ length: 50 }, (_, number) => judge(errand, `Review ${number}`)));
  await page.goto('/logs');
  await expect(rows(page)).toHaveCount(50);

  await button(page, 'Pause').click();
  await judge(errand, 'The newest');
  await expect(button(page, '1 new run')).toBeVisible();
  await expect(rows(page).first()).not.toContainText('The newest');
  await button(page, 'Resume').click();
  await expect(rows(page).first()).toContainText('The newest');

  await button(page, 'Older').click();
  await expect(rows(page)).toContainText(['Review', 'The oldest']);
  await expect(rows(page)).toHaveCount(2);
});

test('a run shows each attempt, its warnings and its cost, and replays on the draft', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  await errand.apply(
    `${TRIAGE}---\nkind: workspace\nname: default\nauto: mock/small\nmodels: {mock/small: {price: {input: 100, output: 200}}}`,
  );
  model.answer(({ messages }) => (messages.length > 2 ? GLAD : 'It is <b>lovely</b>.'));
  const run = await errand.api('POST', '/agents/triage/invoke', { input: { text: 'Warm and light' } });
  await page.goto('/logs');
  await rows(page).getByText('Warm and light').click();

  await expect(section(page, 'Output')).toContainText('positive');
  await expect(page.getByLabel('Warnings')).toContainText('input.product');
  await expect(section(page, 'Input')).toContainText('Warm and light');
  await expect(section(page, 'Attempts').getByRole('listitem')).toContainText([
    /Attempt 1.*Judge this review of/,
    'It is <b>lovely</b>.',
    'The answer could not be used',
    'Attempt 2',
    'positive',
  ]);
  // Two calls, each of 120 tokens in and 30 out, make $0.036.
  await expect(section(page, 'Usage')).toContainText('$0.04');
  await checkScreen('run');

  const { body } = await errand.api('GET', '/definitions/agent/triage');
  await errand.api('PUT', '/definitions/agent/triage', { body: { ...body, instructions: 'Be harsh.' } });
  model.answer(({ system }) => ({
    json: { sentiment: system.includes('harsh') ? 'negative' : 'positive', needs_reply: true },
  }));
  await button(page, 'Replay on current draft').click();
  await expect(section(page, 'Replay')).toContainText(/Version 2.*negative.*The output is different/);
  await expect(section(page, 'Original')).toContainText(/Version 1.*positive/);
  await checkScreen('run-replay');

  await errand.signInAs(page, 'viewer');
  await page.goto(`/logs/${run.id}`);
  await expect(section(page, 'Output')).toContainText('positive');
  await expect(button(page, 'Replay on current draft')).toBeHidden();
});

test('a catalog cell’s run is found by its source, and leads back to the catalog', async ({
  page,
  errand,
  model,
}) => {
  model.answer(GLAD);
  await errand.apply(TRIAGE);
  await judge(errand, 'From the API');
  await writeFile(join(errand.dir, 'reviews.csv'), 'id,text\n1,From a cell\n');
  await errand.cli('import', 'catalog', 'reviews', 'reviews.csv');
  await errand.api('PUT', '/catalogs/reviews/fields/mood', { agent: 'triage', inputs: { text: 'text' } });

  await page.goto('/logs');
  await pick(page, 'Source', 'Catalog reviews');
  await expect(rows(page)).toHaveText([/Succeeded.*From a cell/]);
  await rows(page).getByRole('link').click();
  await expect(page.getByRole('link', { name: 'Catalog reviews' })).toHaveAttribute(
    'href',
    '/catalogs/reviews',
  );
});
