import type { Page } from '@playwright/test';

import { button, pick, section } from './agents';
import { cell, downloaded, firstCells, importCatalog, inDialog, PRODUCTS, typeInto } from './catalogs';
import { expect, test } from './harness';

const STOCK = `Stock report
store;sku;units;counted
Leeds;TM-1;12;01/02/2024
Leeds;BT-2;3;03/02/2024
York;TM-1;lots;05/02/2024
York;BT-2;1,5;07/02/2024
`;

async function dropFile(page: Page, name: string, text: string) {
  await expect(button(page, 'Import a file')).toBeVisible();
  const dataTransfer = await page.evaluateHandle(
    (file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([file.text], file.name, { type: 'text/csv' }));
      return transfer;
    },
    { name, text },
  );
  await page.getByRole('main').dispatchEvent('dragenter', { dataTransfer });
  const zone = page.getByText('Drop the file to import it');
  await expect(zone).toBeVisible();
  await zone.dispatchEvent('drop', { dataTransfer });
}

const tally = (page: Page) => page.getByRole('list', { name: 'Rows' }).getByRole('listitem');

test('a dropped file is reviewed, keyed on two columns, and becomes a catalog', async ({
  page,
  checkScreen,
}) => {
  await page.goto('/catalogs');
  await expect(page.getByRole('heading', { name: 'No catalogs yet' })).toBeVisible();
  await checkScreen('catalogs-empty');

  await dropFile(page, 'Shop Stock.csv', STOCK);
  await expect(page.getByRole('combobox', { name: 'Catalog' })).toHaveValue('shop-stock');
  await checkScreen('catalog-upload');
  await inDialog(page, 'Upload and review').click();
  await expect(page).toHaveURL(/\/catalogs\/shop-stock\/imports\/.+/);
  await expect(tally(page)).toHaveText(['New rows 4']);

  await pick(page, 'Key', 'store');
  await page.getByRole('option', { name: 'sku' }).click();
  await page.keyboard.press('Escape');
  await pick(page, 'Date order', '31/01/2024');
  await expect(page.getByRole('combobox', { name: 'Type of counted' })).toHaveValue('Date or time');
  await pick(page, 'Decimal mark', 'Comma: 1.234,5');
  await pick(page, 'Type of units', 'Number');
  await expect(tally(page)).toHaveText(['New rows 3', 'Rejected 1']);

  await page.reload();
  await expect(page.getByRole('table', { name: 'Rejected rows' })).toContainText(/5.*lots/);
  const rejected = await downloaded(page, page.getByRole('link', { name: 'Download rejected rows' }));
  expect(rejected.toString()).toMatch(/York.TM-1.lots/);
  await checkScreen('catalog-import');

  await button(page, 'Import 3 rows').click();
  await expect(page).toHaveURL('/catalogs/shop-stock');
  await expect(await cell(page, 'York', 'units')).toHaveText('1.5');
  await expect(await cell(page, 'York', 'counted')).toContainText('2024-02-07');

  await page.getByRole('main').getByRole('link', { name: 'Catalogs' }).click();
  await expect(page.getByRole('row', { name: 'shop-stock' })).toContainText('3');
  await checkScreen('catalogs-list');
});

test('a re-import matches by key, shows its changes first, and keeps edits and answers', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  await importCatalog(errand, 'products', PRODUCTS, 'sku');
  await errand.apply('kind: agent\nname: blurb\ninstructions: Praise it.\ninputs: {sku: required}');
  model.answer('First answer');
  await errand.api('PUT', '/catalogs/products/fields/blurb', { agent: 'blurb' });
  await page.goto('/catalogs/products');
  await expect(section(page, 'Agent fields')).toContainText('7 filled');
  model.answer('Second answer');
  await typeInto(page, await cell(page, 'TM-1', 'name'), 'Our Mug');
  await expect((await cell(page, 'TM-1', 'name')).getByRole('img', { name: 'Edited' })).toBeVisible();

  const next = 'sku,name,price\nCH-8,Camp Hammock,65\nBT-2,Basecamp Tent,249\nTM-1,Trail Mug II,14.50\n';
  const choosing = page.waitForEvent('filechooser');
  await button(page, 'Import a file').click();
  await (await choosing).setFiles({ name: 'spring.csv', mimeType: 'text/csv', buffer: Buffer.from(next) });
  await expect(tally(page)).toHaveText(['New rows 1', 'Changed 2', 'Not in the file, and kept 5']);
  const changes = section(page, '2 changed rows');
  await expect(changes.getByRole('row', { name: 'BT-2' })).toContainText(/price289.*249/);
  await expect(changes.getByRole('row', { name: 'TM-1' })).toContainText('The hand edit stays');
  await expect(section(page, 'This updates products')).toContainText(/blurb: up to \d runs?, \d credit/);
  await checkScreen('catalog-reimport');

  // Nothing has changed yet, and the catalog leads back to the review.
  await page.getByRole('link', { name: 'products', exact: true }).click();
  await expect(await cell(page, 'BT-2', 'price')).toHaveText('289');
  await page.getByRole('link', { name: 'Review' }).click();

  await page.getByRole('radio', { name: 'Replace' }).click();
  await expect(tally(page).last()).toHaveText('Not in the file, and removed 5');
  await button(page, 'Import 3 rows').click();
  await inDialog(page, 'Import and remove').click();
  await expect(firstCells(page)).toHaveCount(3);
  await expect(await cell(page, 'BT-2', 'price')).toHaveText('249');
  await expect(await cell(page, 'BT-2', 'blurb')).toHaveText('First answer');
  await expect(await cell(page, 'CH-8', 'blurb')).toHaveText('Second answer');

  const name = await cell(page, 'TM-1', 'name');
  await expect(name).toHaveText('Our Mug');
  await name.click();
  await button(page, 'Hand back to the file').click();
  await expect(name).toHaveText('Trail Mug II');
});
