import { ADMIN, expect, PASSWORD, test } from './harness';

test('an admin invites someone, changes their role and removes them', async ({
  page,
  browser,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(409);
  await page.goto('/settings/people');
  await expect(page.getByRole('combobox', { name: `Role of ${ADMIN.name}` })).toBeDisabled();
  await page.getByRole('button', { name: 'Invite' }).click();
  await page.getByLabel('Email').fill(ADMIN.email);
  await page.getByRole('radio', { name: 'Viewer' }).check();
  await page.getByRole('button', { name: 'Create invitation' }).click();
  await expect(page.getByRole('dialog')).toContainText(`${ADMIN.email} already has an account`);
  await checkScreen('invite');
  await page.getByLabel('Email').fill('analyst@example.com');
  await page.getByRole('button', { name: 'Create invitation' }).click();
  const link = await page.getByRole('textbox', { name: 'Invitation link' }).inputValue();
  await checkScreen('invite-link');
  await page.getByRole('button', { name: 'Done' }).click();
  const row = page.getByRole('row', { name: 'analyst@example.com' });
  await expect(row).toContainText('Invited');

  const guest = await browser.newPage();
  await guest.goto(link);
  await expect(guest.getByText(`${ADMIN.name} invited you as a viewer.`)).toBeVisible();
  await guest.getByLabel('Your name').fill('Sample Analyst');
  await guest.getByLabel('Password').fill(PASSWORD);
  await guest.getByRole('button', { name: 'Create account' }).click();
  await expect(guest).toHaveURL(/\/agents$/);
  await guest.goto(new URL('/settings/people', link).href);
  await expect(guest.getByText('Only admins can see this')).toBeVisible();

  await page.reload();
  await row.getByRole('combobox').click();
  await page.getByRole('option', { name: 'Admin' }).click();
  await expect(page.getByText('Sample Analyst is now an admin.')).toBeVisible();
  await guest.goto(new URL('/settings/keys', link).href);
  await guest.getByRole('button', { name: 'New key' }).click();
  await guest.getByLabel('Name').fill('Nightly report');
  await guest.getByRole('button', { name: 'Create key' }).click();
  await expect(guest.getByRole('textbox', { name: 'API key' })).toBeVisible();

  await row.getByRole('button', { name: 'Actions' }).click();
  await page.getByRole('menuitem', { name: 'Remove' }).click();
  await expect(page.getByRole('dialog')).toContainText('until you revoke them: Nightly report');
  await page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
  await expect(row).toHaveCount(0);
  await guest.reload();
  await expect(guest.getByRole('heading', { name: 'Sign in' })).toBeVisible();
  await guest.close();
});

test('people can be searched, and an invitation withdrawn', async ({
  page,
  errand,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(404);
  await errand.signInAs(page, 'editor');
  await errand.cli('users', 'role', 'editor@example.com', 'admin');
  const link = await errand.cli('users', 'invite', 'copywriter@example.com', '--public-url', errand.url);
  await page.goto('/settings/people');
  await expect(page.getByRole('row')).toHaveCount(4);
  await checkScreen('people');

  await page.getByRole('searchbox').fill('copy');
  await expect(page.getByRole('row')).toHaveCount(2);
  await page.getByRole('button', { name: 'Actions for copywriter@example.com' }).click();
  await page.getByRole('menuitem', { name: 'Withdraw invitation' }).click();
  await expect(page.getByText('No people match')).toBeVisible();
  await page.goto(link);
  await expect(page.getByRole('heading', { name: 'This link no longer works' })).toBeVisible();
});

test('a key is shown once, and works until it is revoked', async ({ page, errand, checkScreen }) => {
  await page.goto('/settings/keys');
  await page.getByRole('button', { name: 'New key' }).click();
  await page.getByLabel('Name').fill('Storefront');
  await page.getByRole('checkbox', { name: 'Read and download catalogs' }).check();
  await page.getByRole('combobox', { name: 'Expires' }).click();
  await page.getByRole('option', { name: 'In 7 days' }).click();
  await checkScreen('key-form');
  await page.getByRole('button', { name: 'Create key' }).click();
  const key = await page.getByRole('textbox', { name: 'API key' }).inputValue();
  await checkScreen('key-shown');
  await page.getByRole('button', { name: 'Done' }).click();

  const ask = () => fetch(`${errand.url}/api/v1/session`, { headers: { authorization: `Bearer ${key}` } });
  expect(await (await ask()).json()).toMatchObject({ scopes: ['runs:read', 'runs:start', 'catalogs:read'] });
  await page.reload();
  const row = page.getByRole('row', { name: 'Storefront' });
  await expect(row).toContainText(`errand_…${key.slice(-4)}`);
  await expect(row).toContainText('in 7 days');
  await checkScreen('keys');

  await row.getByRole('button', { name: 'Revoke' }).click();
  await page.getByRole('button', { name: 'Revoke key' }).click();
  await expect(row).toHaveCount(0);
  expect((await ask()).status).toBe(401);
});

test('the audit log is filtered in the URL, and goes back page by page', async ({
  page,
  errand,
  checkScreen,
}) => {
  const save = (after: number) =>
    errand.api('PUT', '/definitions/agent/triage', {
      body: { instructions: `Take ${after}` },
      after,
      publish: true,
    });
  for (let after = 0; after < 100; after++) await save(after);
  await errand.cli('users', 'invite', 'copywriter@example.com');
  await page.goto('/settings/audit');
  await expect(page.getByRole('row')).toHaveCount(101);
  await page.getByRole('button', { name: 'Show older changes' }).click();
  await expect(page.getByRole('row', { name: 'Become the first admin' })).toContainText(ADMIN.name);

  await page.getByRole('combobox', { name: 'Who' }).click();
  await page.getByRole('option', { name: 'Command line' }).click();
  await expect(page).toHaveURL(/actor=cli/);
  await expect(page.getByRole('row')).toHaveCount(3);
  await checkScreen('audit');
  await page.getByRole('searchbox').fill('COPYWRITER');
  await expect(page.getByRole('row')).toHaveCount(2);
  await page.getByRole('searchbox').fill('triage');
  await expect(page.getByText('No changes match')).toBeVisible();
});
