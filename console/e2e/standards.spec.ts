import { button, GLAD, pick, section, textbox } from './agents';
import { inDialog } from './catalogs';
import { expect, test } from './harness';
import { card, SHOP } from './journeys';
import { isJudging, itemsOf, ruling, show } from './judge';
import { addSamplePeople } from './people';

const JOURNEYS = `
kind: journey
name: follow-up
entry: {type: event, event: reviewed}
steps:
  - {id: judge, type: agent, agent: triage, input: {text: "{{ context.text }}"}, save_as: verdict}
  - {id: angry, type: decision, if: {field: context.verdict.sentiment, op: equals, value: negative}, then: sorry, else: thanks}
  - {id: sorry, type: message, channel: mail, subject: We are sorry, body: "A new one arrives by Friday. {{ unsubscribe_url }}", next: end}
  - {id: thanks, type: message, channel: mail, subject: Thank you, body: "Our cheap tents are back. {{ unsubscribe_url }}"}
---
kind: journey
name: spring-sale
entry: {type: api}
steps:
  - {id: offer, type: message, channel: mail, subject: Spring, body: "Tents are back. {{ unsubscribe_url }}"}
`;

const VOICE = `
kind: standard
name: voice
required: true
rulesets:
  - name: Voice
    scope: message_step
    rules: [{rule: Never promise a delivery date.}, {check: forbidden_words, words: [cheap]}]
`;

test.beforeEach(async ({ errand, model }) => {
  await errand.apply(`${SHOP}---${JOURNEYS}`);
  await addSamplePeople(errand);
  model.answer((request) => {
    if (!isJudging(request)) return GLAD;
    return request.user.includes('by Friday')
      ? ruling('fail', 'It names a day.', 'arrives by Friday', 'Say that it is on its way.')
      : ruling('pass', 'It names no day.');
  });
});

test('a standard is written, previewed on a journey and saved', async ({
  page,
  errand,
  checkScreen,
  allowStatus,
}) => {
  test.slow();
  await page.goto('/standards');
  await expect(page.getByText('No standards yet')).toBeVisible();
  await button(page, 'Add standard').click();
  await textbox(page, 'Name').fill('launch');
  await textbox(page, 'Description').fill('What every message must meet.');
  for (const ruleset of ['Set-up', 'Structure', 'Audience', 'Personalization', 'Compliance'])
    await page.getByRole('checkbox', { name: ruleset }).uncheck();
  await checkScreen('standard-new');
  await inDialog(page, 'Save standard').click();

  const copy = section(page, 'Copy');
  await copy.getByText('exact checks').click();
  await copy.getByLabel('Words', { exact: true }).first().fill('cheap');
  await page.keyboard.press('Enter');
  await copy.getByRole('group', { name: 'Nothing shouts' }).getByRole('combobox').click();
  await page.getByRole('option', { name: 'Off' }).click();
  await button(page, 'Add a ruleset').click();
  await page.getByRole('menuitem', { name: 'Your own rules' }).click();
  await textbox(page, 'Rule 1').fill('Never promise a delivery date.');
  await page.getByRole('switch', { name: 'Required' }).check();

  allowStatus(422);
  await button(page, 'Save').click();
  await expect(section(page, 'Your own rules')).toContainText('Give it a name');
  await textbox(page, 'Ruleset name').fill('Voice');
  await pick(page, 'Journey', 'follow-up');
  await button(page, 'Try it').click();
  const found = itemsOf(page, 'Needs attention');
  await expect(found).toHaveText([/at Thanks.*cheap tents/, /at Sorry.*arrives by Friday.*on its way/]);
  await checkScreen('standard-editor');

  await pick(page, 'Ruleset', 'Voice');
  await expect(section(page, 'Preview')).toContainText('from before your last change');
  await button(page, 'Try it').click();
  await expect(found).toHaveText([/It names a day/]);
  await button(page, 'Save').click();
  await expect(page.getByText('Saved. It applies from now on.')).toBeVisible();
  expect((await errand.api('GET', '/definitions/standard/launch')).published_body).toMatchObject({
    required: true,
    rulesets: [
      {
        use: 'copy',
        rules: [
          { check: 'forbidden_words', words: ['cheap'] },
          { check: 'shouting', severity: 'off' },
        ],
      },
      { use: 'links' },
      { name: 'Voice', scope: 'message_step', rules: [{ rule: 'Never promise a delivery date.' }] },
    ],
  });

  await page.goto('/standards');
  await expect(page.getByRole('row', { name: /^launch/ })).toContainText('Every journeyRequired');
  await checkScreen('standards');

  await button(page, 'Add standard').click();
  await textbox(page, 'Name').fill('tone');
  await page.getByRole('textbox', { name: 'A first rule' }).fill('Be kind.');
  await inDialog(page, 'Save standard').click();
  await expect(textbox(page, 'Rule 1')).toHaveValue('Be kind.');
  await expect(section(page, 'Compliance')).toBeVisible();
});

test('exact checks follow the typing, on the graph and in a campaign', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  await errand.apply(VOICE);
  await page.goto('/journeys/follow-up?step=thanks');
  const docked = page.getByRole('group', { name: 'Checks' });
  await expect(card(page, 'thanks')).toContainText('1 failure');
  await expect(docked).toContainText('Blocks launch');
  await expect(card(page, 'sorry')).not.toContainText('failure');
  await checkScreen('journey-checks-step');

  await page.getByRole('button', { name: /^1 failure/ }).click();
  await checkScreen('journey-checks-panel');
  await page.getByRole('link', { name: 'at Thanks' }).first().click();
  await textbox(page, 'Body').fill('Our tents are back. {{ unsubscribe_url }}');
  await expect(card(page, 'thanks')).not.toContainText('failure');

  await page.goto('/journeys/spring-sale');
  const checks = section(page, 'Checks');
  await textbox(page, 'Body').fill('Lorem ipsum, at http://localhost/sale');
  await expect(checks).toContainText('Link to the public site');
  await expect(checks).toContainText('Write the real text');
  await checkScreen('campaign-checks');
  await textbox(page, 'Body').fill('Tents are back.');
  await expect(checks).not.toContainText('Link to the public site');
  expect(model.requests).toEqual([]);
});

test('a required standard holds a launch back until each failure is fixed or waived', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  test.slow();
  await errand.apply(VOICE);
  await page.goto('/journeys/follow-up');
  await button(page, 'Launch…').click();
  const dialog = page.getByRole('dialog');
  const blocking = itemsOf(page, 'What blocks it');
  await expect(dialog).toContainText('Held back by voice');
  await expect(inDialog(page, 'Launch')).toBeDisabled();
  await checkScreen('launch-unjudged');
  await inDialog(page, 'Run the standards').click();
  await expect(blocking).toHaveText([/cheap tents/, /arrives by Friday/]);
  const judged = model.requests.length;

  await blocking.first().getByRole('button', { name: 'Waive…' }).click();
  await expect(button(page, 'Waive it')).toBeDisabled();
  await textbox(page, 'Why is this acceptable?').fill('It is the name of the range.');
  await checkScreen('launch-blocked');
  await button(page, 'Waive it').click();
  await expect(blocking).toHaveCount(1);
  await dialog.getByRole('link', { name: 'at Sorry' }).click();
  await textbox(page, 'Body').fill('A new one is on its way. {{ unsubscribe_url }}');
  await button(page, 'Save draft').click();
  await expect(page.getByText('Saved as version 2.')).toBeVisible();

  await page.getByRole('tab', { name: 'Checks' }).click();
  const history = page.getByRole('table', { name: 'Evaluations' }).getByRole('row');
  await expect(history).toHaveText([/Evaluated/, /^Version 12 failures.*Stale/]);
  await expect(section(page, 'Standards that apply')).toContainText('yet to judge 1 result');
  await button(page, 'Run the standards').click();
  await expect(history).toHaveText([/Evaluated/, /^Version 2(?!.*(failure|Stale))/, /Stale/]);
  expect(model.requests.slice(judged).map(({ user }) => user.includes('on its way'))).toEqual([true]);
  await show(page, 'Ignored');
  await expect(itemsOf(page, 'Ignored')).toHaveText([/Waived by .*admin.*name of the range/i]);
  await checkScreen('journey-checks');

  await button(page, 'Launch…').click();
  await expect(dialog).toContainText('It meets voice, with 1 finding ignored');
  await inDialog(page, 'Launch').click();
  await expect(page.getByText('follow-up is live.')).toBeVisible();
  await button(page, 'Withdraw').click();
  await expect(itemsOf(page, 'Needs attention').first()).toContainText('cheap tents');

  await page.goto('/standards/voice?tab=evaluations');
  await page.getByRole('link', { name: 'follow-up, version 1' }).click();
  await expect(page.getByRole('note')).toContainText('has changed since');
  await expect(section(page, 'Results')).toContainText('Never promise a delivery date.');
  await checkScreen('evaluation');
});

test('a viewer sees the results, and can neither run nor waive', async ({ page, errand }) => {
  await errand.apply(VOICE);
  await errand.signInAs(page, 'viewer');
  await page.goto('/journeys/follow-up?tab=checks');
  await expect(section(page, 'As it stands')).toContainText('cheap tents');
  await expect(page.getByRole('button', { name: /Waive|Run the standards/ })).toHaveCount(0);
  await page.goto('/standards/voice');
  await expect(textbox(page, 'Rule 1')).toBeDisabled();
});

test('a guard keeps an answer that breaks it from the caller', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  model.answer('Cheap tents, this week only.');
  await page.goto('/agents/writer');
  await button(page, 'Add a guard').click();
  const guards = section(page, 'Guards');
  await expect(guards).toContainText('Give a length');
  await textbox(page, 'Most characters').fill('160');
  await guards.getByLabel('Must not say').first().fill('cheap');
  await page.keyboard.press('Enter');
  await page.getByRole('checkbox', { name: 'Limit its links' }).check();
  await expect(guards).not.toContainText('Give a length');
  await checkScreen('agent-guards');
  await button(page, 'Publish…').click();
  await inDialog(page, 'Publish').click();
  await expect(page.getByText('Version 2 is published.')).toBeVisible();

  const { body } = await errand.api('GET', '/definitions/agent/writer');
  expect(body.guards).toEqual([{ max_length: 160, forbidden_words: ['cheap'], allowed_links: [] }]);
  expect(await errand.api('POST', '/agents/writer/invoke', { input: {} })).toMatchObject({
    reason: 'guard',
    output: null,
  });
});
