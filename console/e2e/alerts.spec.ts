import { button, choose, section, textbox } from './agents';
import { expect, test } from './harness';

/** Saving the rules has the server look at once, unless it is just doing so. */
const NEXT_LOOK = { timeout: 45_000 };

const AGENTS = `
{kind: agent, name: tagline, instructions: Write a tagline., limits: {daily_runs: 1}}
---
{kind: agent, name: triage, instructions: Judge the review.}
`;

test('an alert shows on every page until it is acknowledged, and its rules can be changed', async ({
  page,
  errand,
  model,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(422);
  await page.goto('/alerts');
  await expect(page.getByText('Nothing has needed attention')).toBeVisible();
  await errand.apply(AGENTS);
  await errand.api('POST', '/agents/tagline/invoke', { input: { text: 'tents' } });

  await page.getByRole('link', { name: 'Rules and webhook' }).click();
  await textbox(page, 'Address').fill('nowhere');
  await textbox(page, 'Near from').fill('90');
  await page.getByRole('switch', { name: 'Jobs were set aside' }).click();
  await button(page, 'Save').click();
  await expect(page.getByText('Expected an http:// or https:// address')).toBeVisible();
  await textbox(page, 'Address').fill(`${model.url}/hook`);
  await button(page, 'Save').click();
  await button(page, 'Send a test').click();
  await expect(section(page, 'Webhook')).toContainText(/It was not sent.*--allow-host/);
  expect((await errand.api('GET', '/definitions/alert_rules/default')).body).toEqual({
    url: { stored: true },
    muted: ['jobs_set_aside'],
    limit_percent: 90,
  });
  const banner = section(page, 'Open alerts');
  await expect(banner).toContainText('The agent tagline has reached its daily limit.', NEXT_LOOK);
  await checkScreen('alert-rules');

  model.answer({ status: 401 });
  await errand.apply(`
{kind: provider, name: locked, type: openai-compatible, base_url: '${model.url}'}
---
{kind: agent, name: triage, model: locked/small, instructions: Judge the review.}`);
  await errand.api('POST', '/agents/triage/invoke', { input: { text: 'awful' } });
  await textbox(page, 'Near from').fill('85');
  await button(page, 'Save').click();
  await expect(banner).toContainText('The provider locked is failing, and 1 more.', NEXT_LOOK);
  await banner.getByRole('link').click();
  const rows = page.getByRole('table', { name: 'Alerts' }).locator('tbody tr');
  await expect(rows).toHaveText([/Open.*provider locked.*webhook has not taken it/, /Open.*1 of 1 runs/]);
  await button(page, 'Acknowledge').first().click();
  await expect(rows.first()).toContainText('Acknowledged by');
  await checkScreen('alerts');
  await button(page, 'Acknowledge').click();
  await expect(banner).toBeHidden();
  await expect(page.getByRole('link', { name: 'Alerts 2' })).toBeVisible();

  await choose(page, 'State', 'Resolved');
  await button(page, 'Clear filters').click();
  await rows.last().getByRole('link').click();
  await expect(page).toHaveURL(/\/agents\/tagline/);
});

test('an event stream is added, and shows its backlog and why it is stuck', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  await errand.apply(AGENTS);
  await page.goto('/settings/event-streams');
  await button(page, 'Add the first event stream').click();
  await textbox(page, 'Name').fill('warehouse');
  await textbox(page, 'Address').fill(`${model.url}/events`);
  await button(page, 'Generate').click();
  await page.getByRole('checkbox', { name: 'Chats' }).click();
  await checkScreen('stream-add');
  await button(page, 'Save event stream').click();
  await expect(page.getByText('Stored encrypted, and never shown again.')).toBeVisible();
  expect((await errand.api('GET', '/definitions/event_stream/warehouse')).body.events).toEqual([
    'runs',
    'deliveries',
  ]);

  await button(page, 'Pause').click();
  await expect(button(page, 'Resume')).toBeVisible();
  await errand.api('POST', '/agents/triage/invoke', { input: { text: 'fine' } });
  await button(page, 'Resume').click();
  await expect(page.getByRole('group', { name: 'Waiting' })).toContainText(/^Waiting1/);
  await expect(page.getByRole('alert')).toContainText(/Its receiver is failing.*--allow-host/);
  await button(page, 'Send a test event').click();
  await expect(page.getByText('It was not sent')).toBeVisible();
  await checkScreen('stream');
  await page.getByRole('link', { name: 'Event streams' }).last().click();
  await expect(page.getByRole('table', { name: 'Event streams' })).toContainText(/warehouse1Failing/);
});
