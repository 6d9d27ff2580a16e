// On the real default embedding model.
import { button, pick, section, textbox } from './agents';
import { importCatalog, inDialog, PRODUCTS } from './catalogs';
import { expect, test } from './harness';

const POLICY = '# Returns\n\nSend it back within 30 days.\n\n# Delivery\n\nParcels leave on weekdays.';

test('sources over a catalog and over documents are made and searched', async ({
  page,
  errand,
  checkScreen,
  allowStatus,
}) => {
  test.slow();
  const search = page.getByRole('searchbox');
  const results = page.getByRole('list', { name: 'Results' }).getByRole('listitem');
  const add = async (field: string, column: string) => {
    await page.getByRole('combobox', { name: field }).fill(column);
    await page.getByRole('option', { name: column, exact: true }).click();
    await textbox(page, 'Description').click();
  };
  await importCatalog(errand, 'products', PRODUCTS, 'sku');
  await page.goto('/knowledge');
  await button(page, 'Add knowledge source').click();
  await textbox(page, 'Name').fill('gear');
  await pick(page, 'What it searches', 'products');
  await add('Columns to search', 'name');
  await add('Columns to search', 'notes');
  await add('Details', 'price');
  await checkScreen('knowledge-new');
  await inDialog(page, 'Save knowledge source').click();
  await expect(section(page, 'Sync')).toContainText('Ready7 rows from products', { timeout: 90_000 });

  await search.fill('something to cook with');
  await expect(results.first()).toContainText('Ember Stove');
  await checkScreen('knowledge-catalog');
  await page.goto('/knowledge/gear?q=something+to+cook+with&where=price+>+200');
  await expect(results).toHaveText([/Basecamp Tent/]);

  await page.goto('/knowledge?add=1');
  await textbox(page, 'Name').fill('policies');
  await inDialog(page, 'Save knowledge source').click();
  allowStatus(422);
  await page.getByLabel('Add documents').setInputFiles([
    { name: 'policy.md', mimeType: 'text/markdown', buffer: Buffer.from(POLICY) },
    { name: 'empty.txt', mimeType: 'text/plain', buffer: Buffer.from(' ') },
  ]);
  await expect(page.getByRole('alert')).toContainText('Cannot read empty.txt: it has no text');
  await expect(section(page, 'Documents').getByRole('link', { name: 'Catalogs' })).toBeVisible();
  await search.fill('can I get a refund?');
  await expect(results.first()).toContainText('policy.md#1');
  await checkScreen('knowledge-documents');
  await button(page, 'Remove policy.md').click();
  await inDialog(page, 'Remove').click();
  await expect(page.getByText('Nothing was found.')).toBeVisible();

  await page.goto('/knowledge');
  await expect(page.getByRole('row', { name: /gear/ })).toContainText('products7Ready');
  await checkScreen('knowledge');
});
