import { button, choose, pick, section, textbox, TRIAGE } from './agents';
import { expect, test } from './harness';

const WORKSPACE = '/definitions/workspace/default';
const KEY = 'sample-key-0123456789';

test('a provider is added, diagnosed and made the automatic one, and its key never comes back', async ({
  page,
  errand,
  model,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(422);
  await errand.apply('{kind: workspace, name: default, auto: built-in/Qwen/Qwen3-0.6B}');
  await page.goto('/settings/providers?add=1');
  await choose(page, 'Type', 'OpenAI-compatible');
  await page.getByLabel('API key').fill(KEY);
  await button(page, 'Save provider').click();
  await expect(textbox(page, 'Address')).toHaveAttribute('aria-invalid', 'true');
  await textbox(page, 'Address').fill(model.url);
  await checkScreen('provider-add');
  await button(page, 'Save provider').click();
  await expect(page.getByText('Stored encrypted, and never shown again.')).toBeVisible();
  expect((await errand.api('GET', '/definitions/provider/local')).body.api_key).toEqual({ stored: true });
  expect(await page.content()).not.toContain(KEY);

  await expect(section(page, 'Test')).toContainText('still use the built-in model');

  model.answer({ status: 401, message: 'No such key.' });
  await pick(page, 'Model to try', 'large');
  await button(page, 'Test connection').click();
  await expect(section(page, 'Test').getByRole('alert')).toContainText(/does not work.*check the API key/);

  await button(page, 'Replace').click();
  await page.getByLabel('API key').fill('another-sample-key');
  await button(page, 'Save').click();
  model.answer({ json: { ok: true } });
  await button(page, 'Test connection').click();
  await expect(section(page, 'Test').getByRole('alert')).toContainText(/It works.*large answers in JSON/);
  await checkScreen('provider');
  await button(page, 'Make this the automatic model').click();
  await button(page, 'Change').click();
  await expect(page.getByText('Automatic is now local/large.')).toBeVisible();
  expect((await errand.api('GET', '/models')).auto).toBe('local/large');

  await textbox(page, 'Address').fill('https://models.example.com/v1');
  await expect(page.getByLabel('API key')).toBeEmpty();
  await button(page, 'Discard').click();
  await page.getByRole('main').getByRole('link', { name: 'Providers' }).last().click();
  await expect(page.getByRole('row', { name: /^local/ })).toContainText(model.url);
  await checkScreen('providers');
});

test('prices and budgets are set by form, beside a colleague’s change', async ({
  page,
  errand,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(422);
  await errand.apply(TRIAGE);
  await page.goto('/settings/budgets');
  await textbox(page, 'Budget a month').fill('500');
  await expect(page.getByRole('alert')).toContainText('no price: mock/small');
  await button(page, 'Save').click();
  await expect(page.getByRole('table', { name: 'Budgets' })).toContainText('$0.00 of $500.00');
  await checkScreen('budgets');

  await page.getByRole('link', { name: 'Set prices' }).click();
  await button(page, 'mock/small').click();
  await textbox(page, 'Input').fill('0.5');
  await button(page, 'Save').click();
  await expect(page.getByRole('group', { name: 'mock/small' }).getByRole('alert')).toContainText('output');
  await textbox(page, 'Output').fill('2');
  await page.getByRole('combobox', { name: 'Model name', exact: true }).fill('large');
  await page.keyboard.press('Tab');

  const { body } = await errand.api('GET', WORKSPACE);
  await errand.api('PUT', WORKSPACE, { body: { ...body, max_daily_runs: 900_000 }, publish: true });
  await expect(textbox(page, 'Most runs a day for one agent')).toHaveValue('900,000');
  await checkScreen('models');
  await button(page, 'Save').click();
  await expect(page.getByText('Unsaved changes')).toBeHidden();
  expect((await errand.api('GET', WORKSPACE)).published_body).toEqual({
    auto: 'mock/large',
    max_daily_runs: 900_000,
    budget: { monthly: 500 },
    models: { 'mock/small': { price: { input: 0.5, output: 2 } } },
  });

  await textbox(page, 'Most runs a day for one agent').fill('800000');
  await errand.api('PUT', WORKSPACE, { body: { ...body, max_daily_runs: 700_000 }, publish: true });
  await expect(page.getByRole('alert')).toContainText('changed the same part while you were editing');
  await expect(textbox(page, 'Most runs a day for one agent')).toHaveValue('800,000');
});

test('a brand and a content block reach the model, and can be restored and archived', async ({
  page,
  errand,
  model,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(409, 422);
  await page.goto('/settings/brands');
  await button(page, 'Add the first brand').click();
  await textbox(page, 'Name').fill('Sample Shop');
  await textbox(page, 'Voice').fill('Plain and warm.');
  await textbox(page, 'Rules').fill('Never promise a date.\n\nUse metric units.');
  await page.getByRole('combobox', { name: 'Forbidden words' }).fill('cheap');
  await page.keyboard.press('Enter');
  await button(page, 'Save brand').click();
  await expect(page).toHaveURL(/brands\/sample-shop$/);
  await checkScreen('brand');

  await page.goto('/settings/content-blocks?add=1');
  await textbox(page, 'Name').fill('returns');
  await textbox(page, 'Content').fill('Free for {{ 30 | plsu: 1 }} days.');
  await expect(page.getByRole('button', { name: /^Line 1.*plsu/ })).toBeVisible();
  await textbox(page, 'Content').fill('Free for {{ 30 | plus: 1 }} days.');
  await button(page, 'Save content block').click();
  await expect(page).toHaveURL(/content-blocks\/returns$/);

  await errand.apply(
    'kind: agent\nname: helper\nbrand: sample-shop\ninstructions: "Returns: {{content_blocks.${returns}}}"',
  );
  await errand.api('POST', '/agents/helper/invoke', { input: { question: 'Can I return it?' } });
  expect(model.requests[0].system).toMatch(/Plain and warm.*Use metric units.*cheap.*Free for 31 days/s);

  await textbox(page, 'Content').fill('No returns.');
  await page.getByRole('link', { name: 'Brands' }).click();
  await button(page, 'Cancel').click();
  await checkScreen('content-block');
  await button(page, 'Save').click();
  await page.getByRole('tab', { name: 'Versions' }).click();
  await expect(page.getByRole('insertion')).toContainText('No returns.');
  await page.getByRole('button', { name: /^Version 1/ }).click();
  await button(page, 'Restore and publish').click();
  await expect(page.getByRole('button', { name: /^Version 3/ })).toContainText('Published');
  await page.getByRole('tab', { name: 'Used by' }).click();
  await expect(page.getByRole('table', { name: 'Used by' })).toContainText('helper');

  const archive = async () => {
    await button(page, 'Archive').click();
    await page.getByRole('dialog').getByRole('button', { name: 'Archive' }).click();
  };
  await archive();
  await expect(page.getByRole('alert').filter({ hasText: 'helper' })).toBeVisible();
  await errand.api('PUT', '/definitions/agent/helper/state', { state: 'archived' });
  await archive();
  await button(page, 'Bring back').click();
  await expect(page.getByText('returns is back.')).toBeVisible();
});

test('an editor changes brands but not providers, and a viewer changes nothing', async ({ page, errand }) => {
  await errand.apply('kind: brand\nname: shop\nvoice: Plain.');
  await errand.signInAs(page, 'editor');
  await page.goto('/settings/brands/shop');
  await expect(textbox(page, 'Voice')).toBeEnabled();
  await page.goto('/settings/providers/mock');
  await expect(textbox(page, 'Address')).toBeDisabled();
  await expect(button(page, 'Test connection')).toBeHidden();
  await page.goto('/settings/budgets');
  await expect(textbox(page, 'Budget a day')).toBeDisabled();

  await errand.signInAs(page, 'viewer');
  await page.goto('/settings/brands?add=1');
  await page.getByRole('link', { name: 'shop' }).click();
  await expect(textbox(page, 'Voice')).toHaveValue('Plain.');
  await expect(textbox(page, 'Voice')).toBeDisabled();
  await expect(button(page, 'Archive')).toBeHidden();
});
