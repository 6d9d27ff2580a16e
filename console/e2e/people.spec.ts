import type { Page } from '@playwright/test';

import { button, pick, section, textbox } from './agents';
import { inDialog } from './catalogs';
import { expect, test } from './harness';
import { addSamplePeople, GROUP } from './people';

const names = (page: Page) => page.getByRole('table', { name: 'People' }).getByRole('link');

test('people show as they arrive, and are searched and filtered', async ({ page, errand, checkScreen }) => {
  await page.goto('/people');
  await expect(page.getByRole('heading', { name: 'No people yet' })).toBeVisible();
  await checkScreen('people-empty');
  await addSamplePeople(errand);
  await expect(names(page)).toHaveText(['<b>Cy</b> Sample', 'Ben Sample', 'Ada Sample']);
  await expect(page.getByRole('status', { name: 'Audience' })).toHaveText('3 people');
  await checkScreen('people');

  await page.getByRole('searchbox').fill('020 7946');
  await expect(page.getByRole('heading', { name: 'No people match' })).toBeVisible();
  await page.getByRole('searchbox').fill('+44 20 7946 0018');
  await expect(names(page)).toHaveText(['Ada Sample']);
  await button(page, 'Clear search').click();

  await button(page, 'Filter').click();
  await pick(page, 'Field', 'Email consent');
  await pick(page, 'Value', 'unsubscribed');
  await expect(names(page)).toHaveText(['Ben Sample']);
  await page.reload();
  await expect(page.getByRole('status', { name: 'Audience' })).toHaveText('1 of 3 people (33.3%)');
});

test('a profile shows its timeline, and is edited and erased', async ({
  page,
  errand,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(422);
  await errand.apply(`${GROUP}\n---\n{kind: segment, name: buyers, where: events.purchase.count > 0}`);
  await addSamplePeople(errand);
  await page.goto('/people');
  await page.getByRole('link', { name: 'Ada Sample' }).click();
  const timeline = section(page, 'Timeline').getByRole('listitem');
  await expect(timeline).toHaveText([
    /reviewed.*It leaks/,
    /Purchase.*trail-mug.*18\.50 USD/,
    /Purchase.*42/,
  ]);
  await expect(section(page, 'Profile')).toContainText('60.50 in 2 purchases');
  await expect(section(page, 'Segments').getByRole('link')).toHaveText(['buyers']);

  await page.getByRole('switch', { name: /^SMS/ }).click();
  await inDialog(page, 'Record consent').click();
  await expect(timeline.first()).toContainText('recorded by Sample Admin');
  await page.getByRole('switch', { name: /^Email/ }).click();
  await expect(timeline.first()).toContainText('Unsubscribed');
  await expect(page.getByRole('switch', { name: /^newsletter/ })).not.toBeChecked();
  await checkScreen('person');

  await button(page, 'Edit').click();
  await textbox(page, 'Email address').fill('ada at home');
  await page.getByRole('group', { name: 'Attribute 1' }).getByRole('button', { name: 'Remove' }).click();
  await errand.call('POST', '/users/track', { attributes: [{ external_id: 'ada', visits: { inc: 1 } }] });
  await inDialog(page, 'Save').click();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('is not an email address');
  await checkScreen('person-edit');
  await textbox(page, 'Email address').fill('home@example.com');
  await inDialog(page, 'Save').click();
  await expect(section(page, 'Profile')).toContainText('home@example.com');
  await expect(section(page, 'Custom attributes').getByRole('definition')).toHaveText(['13', '["tents"]']);

  await button(page, 'Erase').click();
  await inDialog(page, 'Erase').click();
  await expect(names(page)).toHaveText(['<b>Cy</b> Sample', 'Ben Sample']);
});

test('a person is added by hand, and a viewer can only look', async ({ page, errand }) => {
  await page.goto('/people');
  await button(page, 'Add person').click();
  await textbox(page, 'External id').fill('007');
  await textbox(page, 'First name').fill('Dee');
  await button(page, 'Add attribute').click();
  await page.getByRole('combobox', { name: 'Name', exact: true }).fill('visits');
  await pick(page, 'Type', 'Number');
  await textbox(page, 'Value').fill('many');
  await inDialog(page, 'Save').click();
  await expect(page.getByRole('alert')).toContainText('visits is not a number');
  await textbox(page, 'Value').fill('3');
  await inDialog(page, 'Save').click();
  await expect(page.getByRole('heading', { name: 'Dee' })).toBeVisible();
  expect((await errand.api('GET', '/profiles/1')).attributes).toEqual({ first_name: 'Dee', visits: 3 });

  const address = page.url();
  await errand.signInAs(page, 'viewer');
  await page.goto(address);
  await expect(page.getByRole('switch', { name: /^Email/ })).toBeDisabled();
  await expect(button(page, 'Erase')).toBeHidden();
});

const CUSTOMERS = `Account,E-mail,Mobile,Region,Weekly,Notes
ben,ben@example.com,(415) 555-0123,NULL,yes,x
dee,dee@example.com,ask her,West,yes,y
eli,eli@example.com,,East,perhaps,z
`;

test('a file is mapped, previewed and imported', async ({ page, errand, checkScreen }) => {
  await errand.apply(GROUP);
  await addSamplePeople(errand);
  await page.goto('/people');
  const chooser = page.waitForEvent('filechooser');
  await button(page, 'Import a file').click();
  await (
    await chooser
  ).setFiles({ name: 'customers.csv', mimeType: 'text/csv', buffer: Buffer.from(CUSTOMERS) });
  await expect(page.getByRole('combobox', { name: 'Where Mobile goes' })).toHaveValue('Phone number');

  await pick(page, 'Where Account goes', 'External id');
  await pick(page, 'Where Weekly goes', 'In the group newsletter');
  await pick(page, 'Where Notes goes', 'Leave it out');
  await textbox(page, 'Country of phone numbers').fill('US');
  await page.keyboard.press('Enter');
  await expect(section(page, 'Preview')).toContainText('+14155550123');
  await expect(section(page, 'Preview')).not.toContainText('NULL');
  await expect(page.getByRole('list', { name: 'Rows' }).getByRole('listitem')).toHaveText([
    'New people 1',
    'Updated 1',
    'Rejected 1',
  ]);
  await expect(page.getByRole('table', { name: 'Left out' })).toContainText(
    '"perhaps" is neither yes nor no',
  );
  await expect(page.getByRole('checkbox', { name: 'Start journeys' })).not.toBeChecked();
  await checkScreen('people-import');

  await page.getByRole('checkbox', { name: 'Take NULL as blank' }).click();
  await expect(section(page, 'Preview')).toContainText('NULL');
  await button(page, 'Import 2 rows').click();
  await expect(page.getByText('1 person added, 1 updated, 1 row rejected.')).toBeVisible();
  await checkScreen('people-imported');
  const { items } = await errand.api('GET', '/profiles?where=groups contains newsletter');
  expect(items.map(({ reachable }: { reachable: string[] }) => reachable)).toEqual([['email'], []]);
});
