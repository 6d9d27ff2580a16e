import { button, choose, GLAD, pick, section, textbox } from './agents';
import { inDialog } from './catalogs';
import { ACCOUNT, test } from './deliveries';
import { expect } from './harness';
import { addStep, card, preview, SHOP, start, stat, stops, track } from './journeys';
import { addSamplePeople } from './people';

const CROSS = { json: { sentiment: 'negative', needs_reply: true } };

test.beforeEach(async ({ errand }) => {
  await errand.apply(SHOP);
  await addSamplePeople(errand);
});

test('a journey is drawn, tried, launched and followed', async ({ page, errand, model, checkScreen }) => {
  test.slow();
  model.answer(({ user }) => (user.includes('leaks') ? CROSS : GLAD));
  await page.goto('/journeys');
  await expect(page.getByText('No journeys yet')).toBeVisible();
  await start(page, 'Blank journey', 'follow-up');
  await expect(card(page, '@entry')).toContainText('Name an event');
  await pick(page, 'Event', 'reviewed');

  await addStep(page, 'Entry', 'Message');
  await pick(page, 'Channel', 'mail');
  await textbox(page, 'Subject').fill('Sorry, {{ ${first_name} }}');
  await textbox(page, 'Body').fill('You wrote: {{ context.text }}');
  await expect(preview(page)).toContainText('Sorry, Ada');
  await choose(page, 'Part', 'Text');
  await expect(preview(page)).toContainText('You wrote: It leaks.');
  await textbox(page, 'Step name').fill('Say sorry');
  await page.keyboard.press('Enter');

  await addStep(page, 'Entry', 'Agent');
  await pick(page, 'Agent', 'triage');
  await expect(card(page, 'agent')).toContainText('requires the input "text"');
  await checkScreen('journey-problem');
  await textbox(page, 'Value of text').fill('{{ context.text }}');

  await addStep(page, 'Agent', 'Decision');
  await expect(card(page, 'decision')).toContainText('Set a condition');
  await button(page, 'Launch…').click();
  await expect(page.getByRole('dialog')).toContainText('Decision');
  await expect(inDialog(page, 'Launch')).toBeDisabled();
  await inDialog(page, 'Keep as a draft').click();
  await pick(page, 'Field', 'context.answer.sentiment');
  await pick(page, 'Value', 'negative');
  await expect(card(page, 'decision')).toContainText('If answer.sentiment is negative');
  await checkScreen('journey-decision');

  await button(page, 'Delete this step').click();
  await expect(card(page, 'decision')).toBeHidden();
  await button(page, 'Save draft').click();
  await expect(page.getByText('Unsaved edits')).toBeHidden();
  await button(page, 'Undo').click();
  await expect(card(page, 'decision')).toBeVisible();

  await button(page, 'Test run').click();
  await button(page, 'Run the test').click();
  await expect(stops(page)).toHaveText([
    /Agent.*negative/s,
    /Decision.*Yes/,
    /Say sorry.*Would send.*Sorry, Ada/,
  ]);
  await checkScreen('journey-test-run');
  expect((await errand.api('GET', '/deliveries')).items).toEqual([]);

  await button(page, 'Launch…').click();
  await expect(stat(page, 'Audience')).toContainText('3 people');
  await expect(stat(page, 'Estimated agent cost')).toContainText('$');
  await checkScreen('journey-launch');
  await inDialog(page, 'Launch').click();
  await expect(page.getByText('follow-up is live.')).toBeVisible();
  expect((await errand.api('GET', '/definitions/journey/follow-up')).published_body.steps).toMatchObject([
    { id: 'agent', input: { text: '{{ context.text }}' } },
    { id: 'decision', then: 'say_sorry', else: 'end' },
    { id: 'say_sorry', channel: 'mail' },
  ]);

  await card(page, 'say_sorry').click();
  await track(errand, 'events', [
    { external_id: 'ada', name: 'reviewed', properties: { text: 'It still leaks.' } },
    { external_id: 'cy', name: 'reviewed', properties: { text: 'A fine mug.' } },
  ]);
  await expect(card(page, 'decision')).toContainText('2 entered');
  await expect(card(page, 'say_sorry')).toContainText('1 sent');
  await checkScreen('journey-message');

  await page.getByRole('tab', { name: 'People' }).click();
  await expect(page.getByRole('row', { name: /Ada Sample/ })).toContainText('Finished');
  await checkScreen('journey-people');
  await page.getByRole('link', { name: '<b>Cy</b> Sample' }).click();
  await expect(stops(page)).toHaveText([/Agent.*Succeeded/, /Decision.*No.*positive/]);
  await expect(card(page, 'say_sorry')).toHaveAttribute('data-walked', 'false');
  await checkScreen('journey-path');

  await page.getByRole('complementary').getByRole('link', { name: '<b>Cy</b> Sample' }).click();
  await section(page, 'Journeys').getByRole('link', { name: 'follow-up' }).click();
  await page.getByRole('link', { name: "See the agent's run" }).click();
  await page.getByRole('link', { name: 'Journey follow-up' }).click();
  await expect(page).toHaveURL('/journeys/follow-up');
  await page.goto('/agents/triage');
  await page.getByRole('tab', { name: /Used by/ }).click();
  await page.getByRole('link', { name: 'follow-up' }).click();
  await expect(page).toHaveURL('/journeys/follow-up');
});

test('each other kind of step has a form that writes its document', async ({ page, errand, checkScreen }) => {
  test.slow();
  const add = async (field: string, name: string) => {
    await page.getByRole('combobox', { name: field }).fill(name);
    await page.keyboard.press('Enter');
  };
  await page.goto('/journeys/new');
  await checkScreen('journey-new');
  await page.goto('/journeys');
  await start(page, 'Welcome series', 'welcome');
  await card(page, 'first_order').click();
  await textbox(page, 'Wait up to').fill('2');
  await button(page, 'Only if the event matches').click();
  await pick(page, 'Field', 'event.price');
  await pick(page, 'Comparison', 'is at least');
  await textbox(page, 'Value').fill('20');
  await checkScreen('journey-action-paths');

  await addStep(page, 'Entry', 'Profile update');
  await add('Add an attribute to set', 'welcomed');
  await textbox(page, 'Value of welcomed').fill('true');
  await add('Add an attribute to count', 'greetings');
  await checkScreen('journey-profile-update');
  await addStep(page, 'Entry', 'Context');
  await add('Add a value, by its name', 'visits');
  await textbox(page, 'Value of visits').fill('{{ custom_attribute.${visits} }}');
  await pick(page, 'Type of visits', 'Number');
  await addStep(page, 'Context', 'Delay');
  await pick(page, 'Wait for, unit', 'months');
  await pick(page, 'Day', 'Monday');
  await expect(card(page, 'delay')).toContainText('Wait 1 month, then until Monday');
  await addStep(page, 'Delay', 'Audience paths');
  await pick(page, 'Field', 'context.visits');
  await pick(page, 'Comparison', 'is at least');
  await textbox(page, 'Value').fill('10');
  await pick(page, 'Everyone else goes to', 'Welcome');
  await checkScreen('journey-audience-paths');
  await addStep(page, 'Entry', 'Experiment');
  await textbox(page, 'Control group').fill('20');
  await expect(card(page, 'experiment')).toContainText('110%');
  await button(page, 'Split evenly').click();
  await checkScreen('journey-experiment');

  await button(page, 'Launch…').click();
  await inDialog(page, 'Launch').click();
  await expect(page.getByText('welcome is live.')).toBeVisible();
  const { steps } = (await errand.api('GET', '/definitions/journey/welcome')).published_body;
  expect(steps.slice(0, 7)).toMatchObject([
    {
      type: 'experiment',
      control: 20,
      paths: [
        { share: 40, next: 'context' },
        { share: 40, next: 'end' },
      ],
    },
    { type: 'context', types: { visits: 'number' } },
    { type: 'delay', for: '1mo', weekday: 'monday' },
    { else: 'welcome', paths: [{ if: { field: 'context.visits', value: 10 }, next: 'profile_update' }] },
    { set: { welcomed: true }, increment: { greetings: 1 } },
    { id: 'welcome' },
    { window: '2d', paths: [{ where: { field: 'event.price', value: 20 } }] },
  ]);

  await choose(page, 'View', 'YAML');
  await page
    .getByRole('tabpanel')
    .getByRole('textbox')
    .fill('kind: journey\nname: welcome\nentry: {type: api}\nsteps: [{id: nap, type: delay, for: 90m}]');
  await choose(page, 'View', 'Graph');
  await expect(card(page, 'nap')).toContainText('Wait 90 minutes');
});

test('a campaign is one form, from its preview to its sending', async ({
  page,
  errand,
  twilio,
  checkScreen,
}) => {
  await page.goto('/journeys');
  await start(page, 'Campaign', 'spring');
  await textbox(page, 'Subject').fill('New tents, {{ ${first_name} }}');
  await pick(page, 'As', 'Ben Sample ben@example.com');
  await expect(section(page, 'Preview')).toContainText('It would not be sent');
  await page.getByRole('combobox', { name: 'As', exact: true }).fill('ada');
  await page.getByRole('option', { name: /Ada/ }).click();
  await expect(preview(page)).toContainText('New tents, Ada');
  await button(page, 'Send me a test').click();
  await expect(page.getByText('The sandbox has kept the test')).toBeVisible();

  await errand.apply(`{kind: channel, name: sms, type: twilio, account_sid: ${ACCOUNT}, auth_token: sample,
    from: '+15005550006', base_url: '${twilio.url}'}`);
  await pick(page, 'Channel', 'sms');
  await expect(page.getByText('A text message has no subject')).toBeVisible();
  await textbox(page, 'Subject').press('ControlOrMeta+A');
  await page.keyboard.press('Backspace');
  await expect(textbox(page, 'Subject')).toBeHidden();
  await button(page, 'Send me a test').click();
  await textbox(page, 'Your phone number').fill('+1 202 555 0101');
  await checkScreen('campaign-text');
  await button(page, 'Send').click();
  await expect
    .poll(() => twilio.messages)
    .toMatchObject([{ To: '+12025550101', Body: expect.stringContaining('Hi Ada') }]);
  await pick(page, 'Channel', 'mail');
  await textbox(page, 'Subject').fill('New tents');

  await button(page, 'Narrow the audience').click();
  await pick(page, 'Field', 'Country');
  await textbox(page, 'Value').fill('GB');
  await expect(page.getByRole('status', { name: 'Audience' })).toContainText('1 of 3');
  await choose(page, 'When', 'At a set time');
  await pick(page, 'Repeat', 'Every week');
  await page.getByRole('switch', { name: 'People can enter more than once', checked: true }).press('Space');
  await checkScreen('campaign');
  await button(page, 'Launch…').click();
  await expect(page.getByRole('dialog')).toContainText('each person enters only once');
  await inDialog(page, 'Keep as a draft').click();

  await choose(page, 'When', 'Send now');
  await button(page, 'Launch…').click();
  await expect(stat(page, 'Audience')).toContainText('1 person');
  await inDialog(page, 'Send now').click();
  const addresses = async () =>
    (await errand.api('GET', '/deliveries')).items.map(({ address }: { address: string }) => address).sort();
  await expect.poll(addresses).toEqual(['ada@example.com', 'admin@example.com']);
  await expect(section(page, 'Messages').getByRole('row').nth(1).getByRole('cell').nth(2)).toHaveText('1');
  await checkScreen('campaign-sent');
});
