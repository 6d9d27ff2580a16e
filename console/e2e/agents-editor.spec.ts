import { button, choose, pick, saveDraft, section, textbox, TRIAGE } from './agents';
import { expect, test } from './harness';

test.beforeEach(({ errand }) => errand.apply(TRIAGE));

const SAVED = '/definitions/agent/triage';

test('Liquid is completed, and a mistake is shown at its line and column', async ({
  page,
  errand,
  checkScreen,
}) => {
  await errand.apply('kind: content_block\nname: returns\ncontent: Returns are free.');
  await page.goto('/agents/triage');
  const editor = textbox(page, 'Instructions');
  const complete = async (typed: string, option: string) => {
    await page.keyboard.type(typed);
    // While the list is being refreshed it is still shown, and takes no click.
    await expect(async () => {
      await page.getByRole('option', { name: option }).first().click({ timeout: 2000 });
      await expect(editor).toContainText(option, { timeout: 2000 });
    }).toPass({ timeout: 30_000 });
  };

  await editor.fill('About ');
  await complete('{{ prod', 'input.product');
  await complete(' {{ ret', 'content_blocks.${returns}');
  await complete(' {{ input.text | upc', 'upcase');
  await complete(' }} {% unl', 'unless');
  await expect(editor).toHaveText(
    'About {{ input.product }} {{ content_blocks.${returns} }} {{ input.text | upcase }} {% unless',
  );
  const colourOf = (text: string) =>
    editor.getByText(text, { exact: true }).evaluate((token) => getComputedStyle(token).color);
  const plain = await editor.evaluate((element) => getComputedStyle(element).color);
  expect(new Set([plain, await colourOf('input.product'), await colourOf('upcase')]).size).toBe(3);

  await editor.fill('Judge this review.\n😀 {{ input.product | upcas }}');
  await expect(section(page, 'Instructions')).toContainText(/Line 2, column 22: unknown filter/);
  await expect(editor.locator('.cm-lintRange-error')).toHaveText('upcas');
  await expect(button(page, 'Run')).toBeDisabled();
  await page.keyboard.type(' {{ ');
  await expect(page.getByRole('option', { name: 'input.text' })).toBeVisible();
  await checkScreen('agent-mistake');
});

test('every setting of the form reaches the saved agent', async ({ page, errand, checkScreen }) => {
  await errand.apply(`kind: brand\nname: sample-shop\nvoice: Plain and warm.
---
kind: workspace
name: default
auto: mock/small
models: {mock/large: {credits: 3, price: {input: 1, output: 4}}, mock/small: {price: {input: 0, output: 0}}}`);
  await page.setViewportSize({ width: 1440, height: 2500 });
  await page.goto('/agents/triage');

  await page.getByRole('combobox', { name: 'Add an input' }).fill('Body (HTML)');
  await page.keyboard.press('Enter');
  await choose(page, 'Need for Body (HTML)', 'Optional');
  await button(page, 'Remove input product').click();
  await pick(page, 'Brand', 'sample-shop');

  await button(page, 'Add an example').click();
  await section(page, 'Examples').getByLabel('text', { exact: true }).fill('It broke.');
  await pick(page, 'sentiment', 'negative');
  await pick(page, 'needs_reply', 'Yes');

  await pick(page, 'Main model', 'mock');
  await pick(page, 'Main model name', 'large');
  await button(page, 'Add a backup').click();
  await pick(page, 'Thinking level', 'Low');
  await textbox(page, 'Temperature').pressSequentially('0.05');

  await page.getByRole('switch', { name: 'Use a fallback' }).check();
  await button(page, 'Add a field').click();
  await textbox(page, 'Name of field 3').fill('reply');
  await section(page, 'Fallback').getByRole('textbox', { name: 'reply' }).fill('Thanks, {{ input.name }}.');

  await textbox(page, 'Runs a day').fill('2000');
  await textbox(page, 'Budget a day').pressSequentially('2.50');
  await textbox(page, 'Time for one answer').fill('45');
  await page.getByRole('switch', { name: 'Reuse recent answers' }).uncheck();
  await page.getByRole('combobox', { name: 'Tags' }).fill('support');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('group', { name: 'Daily credit ceiling' })).toContainText(
    'At most 6,000 credits',
  );
  await checkScreen('agent-form');

  await saveDraft(page, 2);
  const { body, problems } = await errand.api('GET', SAVED);
  expect(problems).toEqual([]);
  expect(body.inputs).toEqual({ text: 'required', 'Body (HTML)': 'optional' });
  expect(body).toMatchObject({
    brand: 'sample-shop',
    examples: [
      { input: { text: 'It broke.' }, output: { sentiment: 'negative', needs_reply: true, reply: '' } },
    ],
    model: 'mock/large',
    backup_models: ['auto'],
    thinking: 'low',
    temperature: 0.05,
    output: { fields: { needs_reply: 'boolean', reply: 'string' } },
    fallback: { sentiment: 'positive', needs_reply: false, reply: 'Thanks, {{ input.name }}.' },
    limits: { daily_runs: 2000, timeout: '45s', budget: { daily: 2.5 } },
    reuse: false,
    tags: ['feedback', 'support'],
  });
  await expect(page.getByText('Unsaved edits')).toBeHidden();
});

test('the output builder keeps what its simple forms cannot show', async ({ page, errand, checkScreen }) => {
  const fields = {
    title: { type: 'string', maxLength: 60 },
    sizes: { type: 'array', items: { fields: { eu: 'integer' } } },
  };
  await errand.api('PUT', SAVED, { body: { instructions: 'Describe it.', output: { fields } } });
  await page.goto('/agents/triage');

  await textbox(page, 'Hint for title').fill('Short');
  await textbox(page, 'Name of field 2').fill('title');
  await expect(page.getByText('Another field has this name.')).toBeVisible();
  await textbox(page, 'Name of field 2').fill('fits');
  await choose(page, 'Kind of output', 'JSON Schema');
  await expect(textbox(page, 'JSON Schema')).toContainText('"maxLength": 60');
  await choose(page, 'Kind of output', 'One value');
  await pick(page, 'Type of the answer', 'Number');
  await choose(page, 'Kind of output', 'Fields');
  await saveDraft(page, 3);
  expect((await errand.api('GET', SAVED)).body.output).toEqual({
    fields: { title: { ...fields.title, description: 'Short' }, fits: fields.sizes },
  });

  const schema = { type: 'object', properties: { note: { type: ['string', 'null'] } } };
  await choose(page, 'Kind of output', 'JSON Schema');
  await textbox(page, 'JSON Schema').fill('{"type": "object",');
  await page.reload();
  await expect(textbox(page, 'JSON Schema')).toHaveText('{"type": "object",');
  await expect(section(page, 'Output')).toContainText('not JSON yet');
  await textbox(page, 'JSON Schema').fill(JSON.stringify(schema));
  await checkScreen('agent-schema');
  await choose(page, 'Kind of output', 'Fields');
  await button(page, 'Replace').click();
  await expect(textbox(page, 'Name of field 1')).toHaveValue('answer');
  await choose(page, 'Kind of output', 'JSON Schema');
  await saveDraft(page, 4);
  expect((await errand.api('GET', SAVED)).body.output).toEqual(schema);
});

test('YAML and the form are two views of one draft', async ({ page, errand, checkScreen }) => {
  await page.goto('/agents/triage');
  await textbox(page, 'Description').fill('From the form');
  await choose(page, 'View', 'YAML');
  const yaml = textbox(page, 'YAML');
  await expect(yaml).toContainText('description: From the form');
  await checkScreen('agent-yaml');

  const head = 'kind: agent\nname: triage\n# A comment stays while it is typed.\ninstructions: From YAML\n';
  await yaml.fill(`${head}tags: 5`);
  await expect(page.getByRole('button', { name: /^Line 5/ })).toBeVisible();
  await expect(button(page, 'Save draft')).toBeDisabled();
  await page.reload();
  await expect(yaml).toContainText('tags: 5');

  await yaml.fill(`${head}tags: [five]`);
  await expect(page.getByRole('group', { name: 'Instructions, as sent' })).toHaveText('From YAML');
  await expect(yaml).toContainText('# A comment');
  await choose(page, 'View', 'Form');
  await expect(textbox(page, 'Instructions')).toHaveText('From YAML');
  await saveDraft(page, 2);
  expect((await errand.api('GET', SAVED)).body).toEqual({
    model: 'auto',
    instructions: 'From YAML',
    tags: ['five'],
  });
});

test('an agent that writes on the built-in model says that it is weak at that', async ({
  page,
  errand,
  checkScreen,
}) => {
  await errand.apply('kind: workspace\nname: default\nauto: built-in/Qwen/Qwen3-0.6B');
  await errand.api('PUT', '/definitions/provider/mock/state', { state: 'archived' });
  await page.goto('/agents/new');
  await page.getByRole('button', { name: /^Copywriter/ }).click();
  await button(page, 'Create draft').click();
  const note = page.getByRole('note').filter({ hasText: 'weak at writing' });
  await expect(note.getByRole('link', { name: 'Connect a provider' })).toHaveAttribute(
    'href',
    '/settings/providers?add=1',
  );
  await expect(page.getByRole('group', { name: 'Input, as sent' })).toBeVisible();
  await checkScreen('agent-small-model');
  await pick(page, 'Main model', 'Built-in');
  await pick(page, 'Main model name', 'Qwen/Qwen3-0.6B');
  await expect(note).toBeVisible();

  await pick(page, 'Type of subject', 'Yes or no');
  await pick(page, 'Type of message', 'Number');
  await expect(note).toBeHidden();
});
