// What the catalogs' tests share.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

import type { Locator, Page } from '@playwright/test';

import type { Errand } from './harness/errand';

export const PRODUCTS = `sku,name,price,in_stock,added,notes
TM-1,Trail Mug,14.50,true,2024-03-02,Double-walled steel that keeps tea hot for six hours.
BT-2,Basecamp Tent,289.00,true,2024-01-15,A two-person tent with two doors.
ES-3,Ember Stove,54.00,false,2024-05-20,Boils a litre of water in three minutes.
RJ-4,Ridge Jacket,129.00,true,2023-11-08,Waterproof with taped seams.
WS-5,Wool Socks,18.50,true,2024-02-11,
SD-6,Summit Daypack,79.00,false,2024-04-27,22 litres with a rain cover.
FH-7,Firefly Headlamp,32.00,true,2024-06-01,Runs for forty hours on one charge.
`;

export async function importCatalog(errand: Errand, name: string, csv: string, key: string) {
  await writeFile(join(errand.dir, `${name}.csv`), csv);
  await errand.cli('import', 'catalog', name, `${name}.csv`, '--id', key);
}

export const gridRows = (page: Page) => page.getByRole('grid').getByRole('rowgroup').getByRole('row');

/** The cell of a row, by some text in it, under a column that is in sight. */
export async function cell(page: Page, row: string, column: string) {
  const header = page.getByRole('columnheader', { name: column, exact: true });
  const index = await header.getAttribute('aria-colindex');
  return gridRows(page).filter({ hasText: row }).locator(`[aria-colindex="${index}"]`);
}

export const firstCells = (page: Page) => gridRows(page).locator('[aria-colindex="2"]');

export const selectedCell = (page: Page) => page.getByRole('gridcell', { selected: true });

export const cellNote = (page: Page) => page.getByRole('group', { name: 'Selected cell' });

export async function typeInto(page: Page, target: Locator, text: string) {
  await target.dblclick();
  await page.getByRole('textbox', { name: /^Edit / }).fill(text);
  await page.keyboard.press('Enter');
}

export async function downloaded(page: Page, link: Locator): Promise<Buffer> {
  const [download] = await Promise.all([page.waitForEvent('download'), link.click()]);
  return readFile(await download.path());
}

export const inDialog = (page: Page, name: string | RegExp) =>
  page.getByRole('dialog').getByRole('button', { name, exact: true });
