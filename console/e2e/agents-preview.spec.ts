import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';

import { button, choose, GLAD, pick, section, textbox, TRIAGE } from './agents';
import { importCatalog, PRODUCTS } from './catalogs';
import { expect, test } from './harness';

test.beforeEach(({ errand }) => errand.apply(TRIAGE));

test('the preview shows what an unsaved draft sends, and runs just that', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  model.answer(GLAD);
  await page.goto('/agents/triage');
  const preview = section(page, 'Preview');
  const instructions = preview.getByRole('group', { name: 'Instructions, as sent' });
  const input = preview.getByRole('group', { name: 'Input, as sent' });

  await expect(preview).toContainText('Type a sample above');

  await textbox(page, 'Instructions').fill('Be fair to {{ input.product }} from {{ input.maker }}.');
  await textbox(page, 'text').fill('<img src=x onerror=alert(1)> Love it');
  const warnings = preview.getByRole('status', { name: 'Warnings' });
  await expect(warnings).toContainText(/input\.product rendered empty.*input\.maker rendered empty/);
  await textbox(page, 'product').fill('Trail Mug');
  await expect(instructions).toContainText('Be fair to Trail Mug from .');
  await expect(warnings).not.toContainText('input.product');
  expect(model.requests).toEqual([]);

  await page.keyboard.press('ControlOrMeta+Enter');
  const result = preview.getByRole('group', { name: 'Result' });
  await expect(result).toContainText('positive');
  await expect(result).toContainText(/\d m?s · 120 tokens in, 30 out/);
  expect(model.requests).toMatchObject([
    { system: await instructions.textContent(), user: await input.textContent() },
  ]);
  expect((await errand.api('GET', '/definitions/agent/triage')).latest).toBe(1);
  await checkScreen('agent-preview');

  await textbox(page, 'product').fill('Camp Stove');
  await expect(result).toContainText('From before your last edit');
  const [run] = (await errand.api('GET', '/runs?source=preview')).items;
  await result.getByRole('link', { name: 'Open the run' }).click();
  await expect(page).toHaveURL(`/logs/${run.id}`);
});

test('a preview that fails says why, and shows the fallback', async ({ page, model }) => {
  model.answer({ status: 500 });
  await page.goto('/agents/triage');
  await page.getByRole('switch', { name: 'Use a fallback' }).check();
  await pick(page, 'sentiment', 'negative');
  await textbox(page, 'text').fill('Fine');
  await button(page, 'Run').click();
  const result = page.getByRole('group', { name: 'Result' });
  await expect(result.getByRole('alert')).toContainText('Model unavailable');
  await expect(result.getByRole('heading')).toHaveText('Fallback answer');
  await expect(result.getByRole('group', { name: 'Answer' })).toContainText('negative');
});

test('the preview starts on the catalog that suits, and an input is fed from any column', async ({
  page,
  errand,
}) => {
  await importCatalog(errand, 'products', PRODUCTS, 'sku');
  await importCatalog(errand, 'surveys', 'id,product,comment,reply\n1,mug,Keeps tea hot.,Thank you.\n', 'id');
  await page.goto('/agents/triage');
  await choose(page, 'Try it on', 'Catalog row');
  await expect(page.getByRole('combobox', { name: 'Catalog', exact: true })).toHaveValue('surveys');
  await pick(page, 'Column for the input “text”', 'comment');
  const input = page.getByRole('group', { name: 'Input, as sent' });
  await expect(input).toContainText('text: Keeps tea hot.');

  // Where a field has said which column it is, the preview follows.
  await errand.api('PUT', '/catalogs/products/fields/mood', { agent: 'triage', inputs: { text: 'notes' } });
  await pick(page, 'Catalog', 'products');
  await expect(input).toContainText('text: Double-walled steel');
});

test('a draft is tried on catalog rows, and looks one up', async ({ page, errand, checkScreen }) => {
  const reviews =
    'id,text,product\n1,Keeps tea hot all day.,mug\n2,The pole snapped.,tent\n3,Too heavy.,stove\n';
  await writeFile(join(errand.dir, 'reviews.csv'), reviews);
  await writeFile(
    join(errand.dir, 'products.csv'),
    'id,Full name\nmug,Trail Mug\ntent,Meadow Tent\nstove,Gas Stove\n',
  );
  for (const name of ['reviews', 'products']) await errand.cli('import', 'catalog', name, `${name}.csv`);
  await page.goto('/agents/triage');

  await choose(page, 'Try it on', 'Catalog row');
  await pick(page, 'Catalog', 'reviews');
  const input = page.getByRole('group', { name: 'Input, as sent' });
  await expect(input).toContainText('Keeps tea hot');
  await button(page, 'Next row').click();
  await expect(input).toContainText('The pole snapped.');
  await textbox(page, 'Find a row').fill('heavy');
  await expect(input).toContainText('Too heavy.');

  await button(page, 'Insert').click();
  await page.getByRole('menuitem', { name: 'Catalog look-up' }).click();
  await pick(page, 'Input that holds the id', 'product');
  await pick(page, 'Columns to show the model', 'Full name');
  await page.getByRole('dialog').getByRole('heading').click();
  await checkScreen('agent-lookup');
  await page.getByRole('dialog').getByRole('button', { name: 'Insert', exact: true }).click();
  await expect(page.getByRole('group', { name: 'Instructions, as sent' })).toContainText(
    '- Full name: Gas Stove',
  );
  await checkScreen('agent-row');
});
