// `errand demo`, on a real model.
import type { Page } from '@playwright/test';

import { cell, cellNote, typeInto } from './catalogs';
import { test as base, expect } from './harness';
import { Errand } from './harness/errand';
import type { MockModel, Reply } from './harness/model';
import { sentCode, Widget } from './widget';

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

/** The small model cannot be relied on to call tools, so a script stands in for it. */
async function moveADelivery(page: Page, errand: Errand, model: MockModel) {
  const { body } = await errand.api('GET', '/definitions/agent/concierge');
  const provider = { kind: 'provider', name: 'mock', type: 'openai-compatible', base_url: model.url };
  const agent = { kind: 'agent', name: 'concierge', ...body, model: 'mock/small' };
  await errand.apply([provider, agent].map((it) => JSON.stringify(it)).join('\n---\n'));
  const script: Reply[] = [
    { calls: [['start_workflow', { name: 'change-delivery' }]] },
    { calls: [['my-orders', {}]] },
    { calls: [['change-delivery', { id: 'O-5001', values: { delivery_day: 'Friday' } }]] },
  ];
  model.answer(() => script.shift() ?? 'Your tent now comes on Friday.');

  await page.goto(`${errand.url}/shop.html`);
  await expect(page.getByRole('main')).toContainText(/Ridgeline Rain Jacket.*robin\.1@example\.com/s);
  const widget = new Widget(page);
  await widget.launcher.click();
  await widget.button('Sign in').click();
  await page.getByLabel('Your email address').fill('robin.1@example.com');
  await widget.button('Send me a code').click();
  await page.getByLabel('Six-digit code').fill(await sentCode(errand));
  await page.keyboard.press('Enter');
  await expect(widget.window).toContainText('Signed in as Robin');
  await widget.say('Can my tent come on Friday?');
  await widget.button('Yes').click();
  await expect(widget.reply('Your tent now comes on Friday.')).toBeVisible();
  await widget.check('demo-shop');

  const seen = JSON.stringify(model.requests.at(-1)?.messages);
  expect(new Set(seen.match(/O-\d+|Meadow/g))).toEqual(new Set(['O-5001', 'Meadow']));
  expect((await errand.api('GET', '/catalogs/orders/items/O-5001')).values.delivery_day).toBe('Friday');
}

test('the demo fills its catalogs by real runs, and only once', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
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
      await test.step('a customer chats on the shop’s page', () => moveADelivery(page, again, model));
      await page.goto('about:blank');
    } finally {
      await again.stop();
    }
  });
});
