import { button, pick, section, textbox } from './agents';
import { inDialog } from './catalogs';
import { expect, test } from './harness';
import { addSamplePeople } from './people';

test('a segment is built with a live count, saved and changed', async ({ page, errand, checkScreen }) => {
  await addSamplePeople(errand);
  await page.goto('/segments');
  await button(page, 'Add segment').click();
  await textbox(page, 'Name').fill('buyers');
  await pick(page, 'Field', 'Purchase');
  await pick(page, 'Comparison', 'is at least');
  await textbox(page, 'Value').fill('1');
  const size = page.getByRole('status', { name: 'Audience' });
  await expect(size).toHaveText('2 of 3 people (66.7%)');
  await checkScreen('segment-new');
  await inDialog(page, 'Save segment').click();
  await expect(page).toHaveURL('/segments/buyers');
  const members = section(page, 'Newest members').getByRole('table').getByRole('link');
  await expect(members).toHaveText(['Ben Sample', 'Ada Sample']);

  await pick(page, 'Measure', 'count, last 30 days');
  await expect(members).toHaveText(['Ada Sample']);
  await button(page, 'Discard').click();
  await expect(page.getByRole('combobox', { name: 'Measure' })).toHaveValue('count, all time');
  await expect(size).toContainText('2 of 3');

  await button(page, 'Add condition').click();
  const second = page.getByRole('group', { name: 'condition 2' });
  await second.getByRole('combobox', { name: 'Field' }).click();
  await page.getByRole('option', { name: 'Reachable by' }).click();
  await second.getByRole('combobox', { name: 'Value' }).click();
  await page.getByRole('option', { name: 'email', exact: true }).click();
  await expect(size).toContainText('1 of 3');
  await checkScreen('segment');
  await button(page, 'Save').click();
  await expect(page.getByText('Unsaved changes')).toBeHidden();

  await page.goto('/segments');
  await expect(
    page
      .getByRole('row', { name: /buyers/ })
      .getByRole('cell')
      .nth(2),
  ).toHaveText('1');
  await checkScreen('segments');
});

test('a subscription group takes an id from Braze, and counts its members', async ({
  page,
  errand,
  checkScreen,
}) => {
  await page.goto('/settings/subscription-groups');
  await button(page, 'Add subscription group').click();
  await textbox(page, 'Name').fill('alerts');
  await pick(page, 'Medium', 'SMS');
  await textbox(page, 'API id').fill('7f3c');
  await inDialog(page, 'Save subscription group').click();
  await expect(page).toHaveURL('/settings/subscription-groups/alerts');
  await checkScreen('subscription-group');

  const joining = { subscription_group_id: '7f3c', subscription_state: 'subscribed', phone: '+14155550123' };
  await errand.call('POST', '/subscription/status/set', joining);
  await page.goto('/settings/subscription-groups');
  await page.getByRole('link', { name: '1 in alerts' }).click();
  await expect(page.getByRole('table', { name: 'People' })).toContainText('+14155550123');
});

test("the workspace's time zone is chosen", async ({ page, errand, checkScreen }) => {
  await page.goto('/settings/time-zone');
  await page.getByRole('combobox', { name: 'Time zone' }).fill('paris');
  await page.getByRole('option', { name: 'Europe/Paris' }).click();
  await checkScreen('time-zone');
  await button(page, 'Save').click();
  await expect(page.getByText('Unsaved changes')).toBeHidden();
  expect((await errand.api('GET', '/definitions/workspace/default')).body).toMatchObject({
    time_zone: 'Europe/Paris',
    auto: 'mock/small',
  });
});
