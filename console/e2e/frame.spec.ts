import { expect, test } from './harness';

test('an address that leads nowhere says so', async ({ page, allowStatus, checkScreen }) => {
  allowStatus(404);
  await page.goto('/agents/nobody');
  await expect(page.getByRole('heading', { name: 'There is no such agent' })).toBeVisible();
  await page.goto('/no/such/page');
  await expect(page.getByRole('heading', { name: 'There is no such page' })).toBeVisible();
  await checkScreen('not-found');
});

test('a list that cannot be loaded says why, and can be tried again', async ({ page, allowStatus }) => {
  allowStatus(500);
  const json = { error: { code: 'internal', message: 'the database is away', problems: [] } };
  await page.route('**/api/v1/events', () => undefined);
  await page.route('**/api/v1/agents?*', (route) => route.fulfill({ status: 500, json }), { times: 1 });
  await page.goto('/agents');
  await expect(page.getByRole('alert')).toContainText('The database is away');
  await page.getByRole('button', { name: 'Try again' }).click();
  await expect(page.getByRole('heading', { name: 'No agents yet' })).toBeVisible();
});

test("the sample workspace and the model's download are announced", async ({ page, checkScreen }) => {
  const model = { state: 'downloading', file: 'model.safetensors', done_bytes: 3e8, total_bytes: 1.2e9 };
  await page.route('**/api/v1/status', (route) =>
    route.fulfill({ json: { version: '0', demo: true, model } }),
  );
  await page.goto('/agents');
  await expect(page.getByText('Sample workspace')).toBeVisible();
  await expect(page.getByText('300 MB of 1.2 GB')).toBeVisible();
  await expect(page.getByRole('progressbar', { name: 'Download' })).toHaveAttribute('aria-valuenow', '25');
  await checkScreen('banners');
});

test('the colour scheme is remembered, and a narrow screen has the menu in a drawer', async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await page.goto('/agents');
  await page.getByRole('button', { name: 'Menu', exact: true }).click();
  await page.getByRole('button', { name: /^Account menu/ }).click();
  await page.getByRole('menuitem', { name: 'Dark' }).click();
  await page.getByRole('link', { name: 'Logs', exact: true }).click();
  await expect(page).toHaveURL('/logs');
  await expect(page.getByRole('dialog')).toBeHidden();
  await page.goto('/settings/audit');
  await expect(page.getByRole('link', { name: 'Audit log' })).toBeInViewport();
  await expect(page.locator('html')).toHaveAttribute('data-mantine-color-scheme', 'dark');
});
