// `errand demo`, on a real model.
import type { Page } from '@playwright/test';

import { cell, cellNote, typeInto } from './catalogs';
import { test as base, expect } from './harness';
import { Errand } from './harness/errand';

const MODEL = 'built-in/HuggingFaceTB/SmolLM2-135M-Instruct';
/** The model may have to be downloaded first. */
const FILLING_MS = 15 * 60_000;
/** The shop has 62 reviews, two of them without words, and 36 products. */
const [REVIEWS, PRODUCTS] = [60, 36];

const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async errand({}, use) {
    const errand = await Errand.startDemo(MODEL);
    await use(errand);
    await errand.stop();
  },
});
test.use({ signedIn: false });

const field = (page: Page, name: string) => page.getByRole('group', { name: `Field ${name}` });
const open = (page: Page, name: string) =>
  page.getByRole('navigation').getByRole('link', { name, exact: true }).click();

async function runIds(errand: Errand) {
  // Reminders follow a delay, and the trigger follows the products' fill, whenever those end.
  const { items } = await errand.api('GET', '/runs?limit=500');
  return items
    .filter(({ agent }: { agent: string }) => !agent.endsWith('-writer'))
    .map(({ id }: { id: string }) => id);
}

test('the demo fills its catalogs by real runs, and only once', async ({ page, errand, checkScreen }) => {
  test.setTimeout(2 * FILLING_MS);

  await test.step('the printed link leads to the reviews, which get sensible labels', async () => {
    await page.goto(errand.setupLink);
    await expect(page).toHaveURL('/catalogs/reviews');
    await expect(page.getByText('Sample workspace')).toBeVisible();
    await expect(field(page, 'sentiment')).toContainText(/Up to date.*60 filled/, { timeout: FILLING_MS });
    await expect(await cell(page, 'R-1002', 'sentiment')).toHaveText('negative');
    await expect(await cell(page, 'R-1003', 'sentiment')).toHaveText('positive');
    await checkScreen('demo');

    // The model never sees the stars.
    const { items } = await errand.api('GET', '/catalogs/reviews/items?limit=100');
    const agreeing = items.filter(
      ({ values }: { values: { stars: number; sentiment?: string } }) =>
        values.sentiment === (values.stars > 3 ? 'positive' : 'negative'),
    );
    expect(agreeing.length).toBeGreaterThanOrEqual(0.8 * REVIEWS);
  });

  await test.step('the runs are in the logs and in usage', async () => {
    await (await cell(page, 'R-1002', 'sentiment')).click();
    await cellNote(page).getByRole('link', { name: 'View run' }).click();
    await expect(page.getByRole('main')).toContainText('SmolLM2-135M-Instruct');
    await expect(page.getByRole('main')).toContainText('A pole snapped');

    await page.goto('/catalogs/products');
    await expect(field(page, 'type')).toContainText(/Up to date.*36 filled/, { timeout: FILLING_MS });
    await page.goto('/logs?agent=product-type&state=succeeded');
    await expect(page.getByRole('table', { name: 'Runs' }).locator('tbody tr')).toHaveCount(PRODUCTS);
    await open(page, 'Usage');
    await expect(page.getByRole('main')).toContainText('review-sentiment');
  });

  await test.step('customers who wrote an unhappy review have an apology', async () => {
    const { steps } = await errand.api('GET', '/journeys/review-follow-up');
    expect(steps.read.outcomes).toEqual({ succeeded: REVIEWS });
    await page.goto('/deliveries?journey=review-follow-up');
    await expect(page.getByRole('main')).toContainText('We are sorry about your Meadow Two-Person Tent');
  });

  await test.step('an agent that writes says that the model is small, and one that labels does not', async () => {
    await open(page, 'Agents');
    await page.getByRole('link', { name: 'description-writer' }).click();
    const note = page.getByRole('note').filter({ hasText: 'The built-in model is small' });
    await expect(note.getByRole('link', { name: 'Connect a provider' })).toBeVisible();

    await open(page, 'Agents');
    await page.getByRole('link', { name: 'product-type' }).click();
    await expect(page.getByRole('group', { name: 'Input, as sent' })).toContainText('Ridgeline');
    await expect(note).toHaveCount(0);
  });

  await test.step('a second start keeps the data, and runs nothing again', async () => {
    await page.goto('/catalogs/reviews');
    await typeInto(page, await cell(page, 'R-1001', 'product'), 'Renamed Knife');
    await expect
      .poll(() => errand.api('GET', '/catalogs/reviews/items/R-1001'))
      .toMatchObject({ values: { product: 'Renamed Knife' } });
    const runs = await runIds(errand);
    expect(runs).toHaveLength(2 * REVIEWS + PRODUCTS);

    await page.goto('about:blank');
    const again = await errand.restartDemo();
    try {
      await page.goto(again.setupLink);
      await expect(field(page, 'sentiment')).toContainText(/Up to date.*60 filled/);
      await expect(await cell(page, 'R-1001', 'product')).toHaveText('Renamed Knife');
      expect(await runIds(again)).toEqual(runs);
      await page.goto('about:blank');
    } finally {
      await again.stop();
    }
  });
});
