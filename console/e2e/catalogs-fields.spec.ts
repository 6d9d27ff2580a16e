import type { Page } from '@playwright/test';

import { act, button, choose, pick, section, textbox } from './agents';
import { cell, cellNote, importCatalog, inDialog, PRODUCTS, typeInto } from './catalogs';
import { expect, test } from './harness';
import type { ModelRequest } from './harness/model';

const sorter = (instructions = 'Sort this product into an aisle.') => `
kind: agent
name: sorter
description: Puts each product in an aisle of the shop.
instructions: ${instructions}
inputs: {title: required, notes: optional}
limits: {timeout: 2m}
output:
  fields:
    aisle: string
    giftable: boolean
`;

const TAGLINE = `
kind: agent
name: tagline
instructions: Write a tagline for this aisle.
inputs: {aisle: required}
`;

const SORTING = { agent: 'sorter', inputs: { title: 'name', notes: 'notes' } };

/** The aisle is the last word of the product's name. */
function sorted({ user }: ModelRequest, suffix = 's') {
  const word = /Mug|Tent|Stove|Jacket|Sock|Daypack|Headlamp|Hammock|Kettle/.exec(user)?.[0];
  return { json: { aisle: `${word}${suffix}`, giftable: word === 'Mug' } };
}

/** Holds the model's answers back until it is opened. */
function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}

const line = (page: Page, field: string) => page.getByRole('group', { name: `Field ${field}` });
const press = (page: Page, field: string, name: string) =>
  line(page, field).getByRole('button', { name, exact: true }).click();

test.beforeEach(async ({ errand }) => {
  await importCatalog(errand, 'products', PRODUCTS, 'sku');
  await errand.apply(sorter());
});

test('an agent is tried, priced and put on a catalog, and its cells fill', async ({
  page,
  model,
  checkScreen,
}) => {
  model.answer(sorted);
  await page.goto('/agents/sorter');
  await page.getByRole('link', { name: 'Use on a catalog' }).click();
  await page.getByRole('link', { name: 'products' }).click();

  const estimate = section(page, 'Estimate');
  await expect(estimate).toContainText('Choose a column for the input “title”.');
  await pick(page, 'Column for the input title', 'name');
  await page.getByRole('checkbox', { name: 'notes is required' }).check();
  await page.getByRole('combobox', { name: 'Column for the answer giftable' }).fill('gift');
  await choose(page, 'Which rows', 'Only some');
  await pick(page, 'Column', 'price');
  await pick(page, 'Comparison', 'is less than');
  await textbox(page, 'Value').fill('200');
  await expect(estimate.getByRole('listitem')).toHaveText([
    'Need a run 5',
    'Left out by the filter 1',
    'Lack a required input 1',
  ]);
  expect(model.requests).toEqual([]);

  await button(page, 'Try five rows').click();
  await expect(
    page.getByRole('table', { name: 'Trial' }).getByRole('row', { name: 'Trail Mug' }),
  ).toContainText('aisleMugsgifttrue');
  await checkScreen('field-editor');

  await button(page, 'Add field and fill 5 rows').click();
  await expect(line(page, 'sorter')).toContainText('5 filled');
  await expect(await cell(page, 'TM-1', 'gift')).toHaveText('true');
  await expect(await cell(page, 'BT-2', 'aisle')).toHaveText('Left out');
  await expect(await cell(page, 'WS-5', 'aisle')).toHaveText('Missing input');

  // A row is filled by itself once it has its input, and so is a new one.
  await typeInto(page, await cell(page, 'WS-5', 'notes'), 'Warm when wet.');
  await expect(await cell(page, 'WS-5', 'aisle')).toHaveText('Socks');
  await button(page, 'Add row').click();
  for (const [column, text] of Object.entries({
    sku: 'CH-8',
    name: 'Hammock',
    price: '65',
    notes: 'Light.',
  })) {
    await textbox(page, column).fill(text);
  }
  await inDialog(page, 'Add row').click();
  await expect(textbox(page, 'aisle')).toHaveValue('Hammocks');
  await inDialog(page, 'Done').click();

  await press(page, 'sorter', 'sorter');
  await expect(page.getByRole('columnheader')).toHaveText(['Row', 'sku', 'name', 'notes', 'aisle', 'gift']);
  await (await cell(page, 'TM-1', 'aisle')).click();
  await checkScreen('catalog-filled');
  await cellNote(page).getByRole('link', { name: 'View run' }).click();
  await expect(page).toHaveURL(/\/logs\/.+/);
  await expect(page.getByRole('main')).toContainText('Trail Mug');
});

test('a fill is paused, resumed and cancelled, and its gaps are rerun', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  const held = gate();
  model.answer((request) => held.opened.then(() => sorted(request)));
  await errand.apply(
    `kind: provider\nname: mock\ntype: openai-compatible\nbase_url: ${model.url}\nmax_concurrency: 1`,
  );
  await errand.api('PUT', '/catalogs/products/fields/sorter', SORTING);
  await page.goto('/catalogs/products?column=giftable');
  const field = line(page, 'sorter');
  await expect(field).toContainText(/Filling.*7 queued/);
  await checkScreen('catalog-filling');

  await press(page, 'sorter', 'Pause');
  await expect(field).toContainText('Paused');
  await press(page, 'sorter', 'Resume');
  await expect(field).toContainText('Filling');
  await press(page, 'sorter', 'Cancel');
  await inDialog(page, 'Stop filling').click();
  await expect(field).not.toContainText('Filling');
  held.open();
  await expect(await cell(page, 'FH-7', 'aisle')).toHaveText('Cancelled');

  model.answer((request) =>
    JSON.stringify(request.messages).includes('Headlamp') ? 'No idea.' : sorted(request),
  );
  await field.getByRole('button', { name: /^Fill \d empty/ }).click();
  await inDialog(page, /^Fill \d rows/).click();
  await expect(field).toContainText(/6 filled.*1 failed/);
  await press(page, 'sorter', '1 failed');
  await expect(page.getByText('1 of 7 rows')).toBeVisible();
  await expect(await cell(page, 'FH-7', 'aisle')).toHaveText('Unusable answer');

  model.answer(sorted);
  await press(page, 'sorter', 'Rerun 1 failed');
  await inDialog(page, 'Rerun 1 row').click();
  await expect(field).toContainText(/Up to date.*7 filled/);
});

test('a new version offers a refill, which spares a hand edit until it is handed back', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  model.answer(sorted);
  await errand.api('PUT', '/catalogs/products/fields/sorter', SORTING);
  await page.goto('/catalogs/products?column=giftable');
  const field = line(page, 'sorter');
  await expect(field).toContainText('7 filled');
  const [mug, tent] = [await cell(page, 'TM-1', 'aisle'), await cell(page, 'BT-2', 'aisle')];
  await typeInto(page, mug, 'Kitchen');
  await expect(mug.getByRole('img', { name: 'Edited' })).toBeVisible();

  model.answer((request) => sorted(request, ' aisle'));
  await errand.apply(sorter('Name the aisle in full.'));
  await expect(tent.getByRole('img', { name: 'Outdated' })).toBeVisible();
  await field.getByRole('button', { name: /^Refill \d outdated/ }).click();
  await expect(page.getByRole('dialog')).toContainText(/Need a run \d.*Credits/);
  await checkScreen('field-refill');
  expect(model.requests).toHaveLength(7);
  await inDialog(page, /^Refill \d rows/).click();
  await expect(tent).toHaveText('Tent aisle');
  await expect(field).toContainText('Up to date');
  await expect(mug).toHaveText('Kitchen');

  await mug.click();
  await button(page, 'Hand back to the agent').click();
  await expect(mug).toHaveText('Mug aisle');
  model.answer((request) => sorted(request, ' shelf'));
  await button(page, 'Rerun this cell').click();
  await inDialog(page, 'Rerun 1 row').click();
  await expect(mug).toHaveText('Mug shelf');

  await act(page, 'the field sorter', 'Detach');
  await inDialog(page, 'Detach').click();
  await expect(field).toContainText('Detached');
  await expect(tent).toHaveText('Tent aisle');
  await act(page, 'the field sorter', 'Remove');
  await inDialog(page, 'Remove').click();
  await expect(page.getByRole('columnheader', { name: 'aisle' })).toHaveCount(0);
});

test('a field waits for the one that it reads, follows its changes, and cannot feed it', async ({
  page,
  errand,
  model,
  allowStatus,
  checkScreen,
}) => {
  const held = gate();
  model.answer((request) =>
    request.system.includes('tagline')
      ? `Shop ${/\w+s\b/.exec(request.user.replace('aisle', ''))?.[0]}`
      : held.opened.then(() => sorted(request)),
  );
  await errand.apply(TAGLINE);
  await errand.api('PUT', '/catalogs/products/fields/sorter', { ...SORTING, recalculate: true });
  await page.goto('/catalogs/products');
  await page.getByRole('link', { name: 'Add agent field' }).click();
  await expect(button(page, 'tagline')).toBeVisible();
  await checkScreen('field-agents');
  await button(page, 'tagline').click();
  await page.getByRole('switch', { name: 'Recalculate when inputs change' }).check();
  await page.getByRole('button', { name: /^Add field/ }).click();
  await expect(line(page, 'tagline')).toContainText('7 waiting');
  held.open();
  await expect(line(page, 'tagline')).toContainText('7 filled');
  const tagline = await cell(page, 'TM-1', 'tagline');
  await expect(tagline).toHaveText('Shop Mugs');

  await errand.api('PATCH', '/catalogs/products/items/TM-1', { values: { name: 'Trail Kettle' } });
  await expect(tagline).toHaveText('Shop Kettles');
  expect(model.requests).toHaveLength(7 + 7 + 2);

  allowStatus(422);
  await act(page, 'the field sorter', 'Change the field');
  await pick(page, 'Column for the input notes', 'tagline');
  await expect(section(page, 'Estimate').getByRole('alert')).toContainText(/sorter.*tagline|tagline.*sorter/);
  await expect(page.getByRole('button', { name: /^Save/ })).toBeDisabled();
});

test('an agent that writes on the built-in model says that it is small', async ({ page, errand }) => {
  await errand.apply(`kind: workspace\nname: default\n---${TAGLINE}`);
  await page.goto('/catalogs/products/new-field?agent=tagline');
  await expect(section(page, 'Agent')).toContainText('The built-in model is small');
});
