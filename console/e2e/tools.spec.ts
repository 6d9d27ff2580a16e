import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';

import { button, choose, pick, section, textbox } from './agents';
import { expect, test } from './harness';

const SECRET = 'sample-secret-0123456789';

test('tools are made by form and tried, and a credential’s secret never comes back', async ({
  page,
  errand,
  model,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(422);
  await writeFile(join(errand.dir, 'orders.csv'), 'id,item,margin\nA1,Blue mug,3\nA2,Red teapot,9\n');
  await errand.cli('import', 'catalog', 'orders', 'orders.csv');

  await page.goto('/settings/credentials?add=1');
  await textbox(page, 'Name').fill('shop');
  await page.getByRole('combobox', { name: 'Hosts' }).fill(new URL(model.url).host);
  await page.keyboard.press('Enter');
  await page.getByLabel('Token', { exact: true }).fill(SECRET);
  await button(page, 'Save credential').click();
  await expect(page.getByText('Stored encrypted, and never shown again.')).toBeVisible();
  expect(await page.content()).not.toContain(SECRET);
  await checkScreen('credential');

  await page.goto('/tools');
  await button(page, 'Add the first tool').click();
  await textbox(page, 'Address').fill(`${model.url}/orders/{{ input.order }}`);
  await pick(page, 'Sign in with', 'shop');
  await button(page, 'Save tool').click();
  await expect(page.getByText('It reads input.order, which is not among the parameters')).toBeVisible();
  await page.getByRole('combobox', { name: 'Add to the arguments' }).fill('order');
  await page.keyboard.press('Enter');
  await page.getByRole('switch', { name: 'Supervised' }).check();
  await checkScreen('tool-add');
  await button(page, 'Save tool').click();
  await textbox(page, 'Arguments to send').fill('{"order": "A1"}');
  await button(page, 'Call it').click();
  await expect(section(page, 'Try a call').getByRole('alert')).toContainText('--allow-host');
  await checkScreen('tool-http');

  await page.goto('/tools?add=1');
  await choose(page, 'Type', 'Look up records');
  await pick(page, 'Catalog', 'orders');
  await button(page, 'Save tool').click();
  await expect(page.getByText('Choose at least one column')).toBeVisible();
  await pick(page, 'Fields', 'item');
  await textbox(page, 'Description').focus();
  await textbox(page, 'Description').fill('Finds orders.');
  await button(page, 'Save tool').click();
  await textbox(page, 'Arguments to send').fill('{"search": "teapot"}');
  await button(page, 'Call it').click();
  await expect(section(page, 'Try a call')).toContainText('Red teapot');
  await expect(section(page, 'Try a call')).not.toContainText('margin');
  await checkScreen('tool-records');

  await page.goto('/tools');
  await expect(page.getByRole('row', { name: /^call-api/ })).toContainText('Supervised');
  await checkScreen('tools');
});
