import { act, button, choose, pick, textbox } from './agents';
import {
  cell,
  downloaded,
  firstCells,
  gridRows,
  importCatalog,
  inDialog,
  PRODUCTS,
  selectedCell,
  typeInto,
} from './catalogs';
import { expect, test } from './harness';

test('rows are sorted, filtered and searched, and the URL keeps the view', async ({
  page,
  errand,
  checkScreen,
}) => {
  await importCatalog(errand, 'products', PRODUCTS, 'sku');
  await page.goto('/catalogs/products');
  await (await cell(page, 'TM-1', 'price')).click();
  await page.keyboard.press('ArrowUp');
  await page.keyboard.press('Enter');
  await page.getByRole('menuitem', { name: 'Sort descending' }).click();
  await expect(firstCells(page)).toHaveText(['BT-2', 'RJ-4', 'SD-6', 'ES-3', 'FH-7', 'WS-5', 'TM-1']);

  await button(page, 'price').click();
  await page.getByRole('menuitem', { name: 'Filter by this column' }).click();
  await pick(page, 'Comparison', 'is less than');
  await textbox(page, 'Value').fill('60');
  await expect(firstCells(page)).toHaveText(['ES-3', 'FH-7', 'WS-5', 'TM-1']);
  await checkScreen('catalog-filter');

  await choose(page, 'View of the filter', 'Text');
  await textbox(page, 'Filter as text').fill('price < 60 and');
  await expect(textbox(page, 'Filter as text')).toHaveAttribute('aria-invalid', 'true');
  await textbox(page, 'Filter as text').fill('price < 60 and in_stock = true');
  await expect(firstCells(page)).toHaveText(['FH-7', 'WS-5', 'TM-1']);
  await page.keyboard.press('Escape');

  await page.getByRole('searchbox').fill('hours');
  await expect(firstCells(page)).toHaveText(['FH-7', 'TM-1']);
  await page.reload();
  await expect(firstCells(page)).toHaveText(['FH-7', 'TM-1']);
  await expect(page.getByText('2 of 7 rows')).toBeVisible();

  await page.getByRole('searchbox').fill('kayak');
  await button(page, 'Clear filters').click();
  await expect(firstCells(page)).toHaveCount(7);
});

test('cells and rows are edited, added, deleted and downloaded', async ({
  page,
  errand,
  allowStatus,
  checkScreen,
}) => {
  await importCatalog(errand, 'products', PRODUCTS, 'sku');
  await page.goto('/catalogs/products');
  await (await cell(page, 'TM-1', 'sku')).click();
  await page.keyboard.press('ArrowRight');
  await page.keyboard.type('<b>Mug</b>');
  await page.keyboard.press('Enter');
  await expect(await cell(page, 'TM-1', 'name')).toHaveText('<b>Mug</b>');
  await expect(selectedCell(page)).toHaveText('Basecamp Tent');
  await page.keyboard.type('Never mind');
  await page.keyboard.press('Escape');
  await expect(selectedCell(page)).toHaveText('Basecamp Tent');

  allowStatus(422);
  await typeInto(page, await cell(page, 'BT-2', 'price'), 'cheap');
  await expect(page.getByRole('alert')).toContainText('number');
  await expect(textbox(page, 'Edit price')).toHaveValue('cheap');
  await checkScreen('catalog-edit');
  await textbox(page, 'Edit price').fill('199');
  await page.keyboard.press('Tab');

  await page.keyboard.press('Space');
  await expect(textbox(page, 'price')).toHaveValue('199');
  await textbox(page, 'notes').fill('Pitches in five minutes.');
  await inDialog(page, 'Save changes').click();
  await expect(inDialog(page, 'Done')).toBeVisible();
  await checkScreen('catalog-row');
  await inDialog(page, 'Done').click();
  await expect(page.getByRole('grid')).toBeFocused();

  await button(page, 'Add row').click();
  await textbox(page, 'sku').fill('A/8 #1');
  await textbox(page, 'name').fill('Camp Hammock');
  await inDialog(page, 'Add row').click();
  await expect(page.getByRole('dialog', { name: 'A/8 #1' })).toBeVisible();
  await inDialog(page, 'Done').click();

  await button(page, 'Open row 3').click();
  await inDialog(page, 'Delete row').click();
  await page
    .getByRole('dialog', { name: 'Delete ES-3?' })
    .getByRole('button', { name: 'Delete row' })
    .click();
  await expect(firstCells(page)).toHaveText(['TM-1', 'BT-2', 'RJ-4', 'WS-5', 'SD-6', 'FH-7', 'A/8 #1']);

  const download = async (format: string) => {
    await button(page, 'Actions for products').click();
    return downloaded(page, page.getByRole('menuitem', { name: `Download as ${format}` }));
  };
  expect((await download('CSV')).toString()).toMatch(/BT-2,Basecamp Tent,199,.*Pitches in five minutes/);
  expect((await download('Excel')).toString('latin1')).toContain('xl/workbook.xml');

  await act(page, 'products', 'Archive');
  await inDialog(page, 'Archive').click();
  await button(page, 'Show 1 archived catalog').click();
  await button(page, 'Bring back').click();

  await errand.signInAs(page, 'viewer');
  await page.goto('/catalogs/products');
  await (await cell(page, 'TM-1', 'name')).dblclick();
  await expect(textbox(page, 'name')).not.toBeEditable();
  await expect(page.getByRole('button', { name: /Add row|Import a file|Save changes/ })).toHaveCount(0);
});

test('a list taller than its scrolling element can be walked from end to end', async ({ page, errand }) => {
  const total = 130_000;
  const ids = Array.from({ length: total }, (_, index) => `n${index + 1}`);
  await importCatalog(errand, 'long', `id\n${ids.join('\n')}\n`, 'id');
  await page.goto('/catalogs/long');
  const scroller = page.getByRole('grid').locator('..');
  const row = (number: number) => page.getByRole('gridcell', { name: `n${number}`, exact: true });
  const rowHeight = (await gridRows(page).first().boundingBox())?.height ?? 0;
  expect(await scroller.evaluate((element) => element.scrollHeight)).toBeLessThan(total * rowHeight);

  await scroller.evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await expect(row(total)).toBeInViewport({ ratio: 0.9 });

  // The scrollbar is scaled, but the wheel moves the rows by just as much as it turns.
  await scroller.evaluate((element) =>
    element.scrollTo(0, (element.scrollHeight - element.clientHeight) / 2),
  );
  await row(total / 2).hover();
  const top = async (number: number) => (await row(number).boundingBox())?.y;
  const before = await top(total / 2);
  await page.mouse.wheel(0, 30 * rowHeight);
  await expect.poll(() => top(total / 2 + 30)).toBe(before);

  await row(total / 2 + 30).click();
  await page.keyboard.press('ControlOrMeta+ArrowUp');
  await expect(selectedCell(page)).toHaveText('n1');
  await page.keyboard.press('ControlOrMeta+ArrowDown');
  await expect(selectedCell(page)).toHaveText(`n${total}`);
  await expect(selectedCell(page)).toBeInViewport({ ratio: 0.9 });
});
