import { button, saveDraft, section, textbox } from './agents';
import { cell, importCatalog, PRODUCTS } from './catalogs';
import { expect, test } from './harness';

const RULES = 'Put the product in the aisle where a shopper would look first. '.repeat(12);

const sorter = (more = '') => `
kind: agent
name: sorter
instructions: ${RULES}
inputs: {name: required}
output: {fields: {aisle: string}}
${more}`;

test('the editor sets the rows in a call, and says what a variable costs', async ({
  page,
  errand,
  checkScreen,
}) => {
  await errand.apply(sorter());
  await page.goto('/agents/sorter');
  await textbox(page, 'Instructions').fill(`About {{ input.name }}. ${RULES}`);
  await expect(section(page, 'Instructions').getByRole('note')).toContainText(
    /input\.name \(line 1\).*prefix cache/,
  );
  await checkScreen('agent-prefix-cache');
  await textbox(page, 'Rows in one call').fill('20');
  await expect(section(page, 'Filling catalogs').getByRole('note')).toContainText('come out the same');
  await checkScreen('agent-packing');

  await textbox(page, 'Instructions').fill(RULES);
  await expect(page.getByRole('note', { name: /Prefix cache|Sharing calls/ })).toHaveCount(0);
  await saveDraft(page, 2);
  expect((await errand.api('GET', '/definitions/agent/sorter')).body.rows_per_call).toBe(20);
});

test('a fill shows its saving, and a row’s log shows the call that it shared', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  model.answer(({ user }) => {
    const rows = Object.entries(JSON.parse(user) as Record<string, string>);
    return {
      json: {
        answers: rows.map(([row, name]) => ({
          row: Number(row),
          answer: { aisle: `${name.split(' ').at(-1)}s` },
        })),
      },
    };
  });
  await importCatalog(errand, 'products', PRODUCTS, 'sku');
  await errand.apply(sorter('rows_per_call: 20'));
  await page.goto('/agents/sorter');
  await page.getByRole('link', { name: 'Use on a catalog' }).click();
  await page.getByRole('link', { name: 'products' }).click();
  await expect(page.getByRole('note', { name: 'Sharing calls' })).toContainText(
    /about 1 call and \d+% fewer tokens/,
  );
  await checkScreen('field-packing');
  await button(page, 'Add field and fill 7 rows').click();
  await expect(page.getByRole('group', { name: 'Field sorter' })).toContainText('7 filled');
  await expect(await cell(page, 'Ember Stove', 'aisle')).toContainText('Stoves');
  expect(model.requests).toHaveLength(1);

  await page.goto('/logs/3');
  await expect(page.getByText('Shared a call with 6 other rows')).toBeVisible();
  await expect(page.getByLabel('Message to the model, as sent')).toContainText('Firefly Headlamp');
  await checkScreen('run-shared');
});
