import type { Page } from '@playwright/test';

import { textbox, TRIAGE } from './agents';
import { ADMIN, expect, PASSWORD, test } from './harness';

const accountMenu = (page: Page, name = ADMIN.name) =>
  page.getByRole('button', { name: `Account menu: ${name}` });

async function signIn(page: Page, password: string) {
  await page.getByLabel('Email').fill(ADMIN.email);
  await page.getByLabel('Password').fill(password);
  await page.getByRole('button', { name: 'Sign in' }).click();
}

test.describe('on a new server', () => {
  test.use({ signedIn: false });

  test('the printed link makes the first admin, once', async ({ page, errand, allowStatus, checkScreen }) => {
    allowStatus(404, 422);
    await page.goto(errand.setupLink);
    await page.getByLabel('Your name').fill(ADMIN.name);
    await page.getByLabel('Email').fill(ADMIN.email);
    await page.getByLabel('Password').fill('short');
    await page.getByRole('button', { name: 'Create account' }).click();
    await expect(page.getByText('A password has 12 to 256 characters')).toBeVisible();
    await checkScreen('join-first-admin');

    await page.getByLabel('Password').fill(PASSWORD);
    await page.keyboard.press('Enter');
    await expect(accountMenu(page)).toBeVisible();
    await expect(page).toHaveURL('/agents');

    await page.goto(errand.setupLink);
    await expect(page.getByRole('heading', { name: 'This link no longer works' })).toBeVisible();
    await checkScreen('join-used');
    await page.getByRole('link', { name: 'Continue to Errand' }).click();
    await expect(accountMenu(page)).toBeVisible();
  });
});

test('signing in leads back to the page that was asked for', async ({ page, checkScreen }) => {
  await page.goto('/account');
  await accountMenu(page).click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await expect(page).toHaveURL(/\/sign-in/);

  await page.goto('/settings/people?q=sample');
  await signIn(page, 'not the password');
  await expect(page.getByRole('alert')).toHaveText('The email address or the password is wrong');
  await checkScreen('sign-in');
  await signIn(page, PASSWORD);
  await expect(page).toHaveURL('/settings/people?q=sample');
  await expect(page.getByRole('table', { name: 'People' })).toContainText(ADMIN.email);
});

test('a session that ends under an open page costs no edits', async ({ page, errand, allowStatus }) => {
  allowStatus(401);
  await errand.apply(TRIAGE);
  await page.goto('/agents/triage');
  await textbox(page, 'Instructions').fill('Half a thought');
  await page.request.delete('/api/v1/session', { headers: { 'X-Requested-With': 'errand' } });
  await page.keyboard.press('ControlOrMeta+s');
  await signIn(page, PASSWORD);
  await expect(textbox(page, 'Instructions')).toHaveText('Half a thought');
});

test('guessing passwords is stopped, and says for how long', async ({ page, allowStatus }) => {
  allowStatus(429);
  await page.context().clearCookies();
  const guess = {
    headers: { 'X-Requested-With': 'errand' },
    data: { email: ADMIN.email, password: 'a guess' },
  };
  for (let tries = 0; tries < 10; tries++) await page.request.post('/api/v1/session', guess);
  await page.goto('/sign-in');
  await signIn(page, PASSWORD);
  await expect(page.getByRole('alert')).toContainText(/Too many failed attempts; try again in \d+ min/);
});

test("another origin's form cannot use the session", async ({ page, errand, model, allowStatus }) => {
  allowStatus(403);
  // Another port is the same site, so the browser does send the cookie.
  await page.goto(model.url);
  await page.setContent(
    `<form method="post" action="${errand.url}/api/v1/users/1/reset"><button>Go</button></form>`,
  );
  const answer = page.waitForResponse('**/reset');
  await page.getByRole('button', { name: 'Go' }).click();
  expect((await answer).status()).toBe(403);
});

test('a script that is written into the page does not run', async ({ browser, errand }) => {
  // In a context of its own, since the refusal is an error in the browser's console.
  const page = await browser.newPage();
  await page.goto(`${errand.url}/sign-in`);
  await expect(page.addScriptTag({ content: 'document.title = "Ran"' })).rejects.toThrow(
    /Content Security Policy/,
  );
  await expect(page).toHaveTitle(/Sign in/);
  await page.close();
});

test('signing in never leads to another origin', async ({ page, model }) => {
  const elsewhere = new URL(model.url);
  for (const next of [elsewhere.href, `//${elsewhere.host}`, `/\\${elsewhere.host}`]) {
    await page.goto(`/sign-in?${new URLSearchParams({ next })}`);
    await signIn(page, PASSWORD);
    await expect(page).toHaveURL('/agents');
  }
});

test('a person changes their name and password', async ({ page, allowStatus, checkScreen }) => {
  allowStatus(422);
  await page.goto('/account');
  await checkScreen('account');
  await page.getByLabel('Name').fill('Sample Owner');
  await page.getByRole('button', { name: 'Save name' }).click();
  await expect(accountMenu(page, 'Sample Owner')).toBeVisible();

  await page.getByLabel('Current password').fill('not the password');
  await page.getByLabel('New password').fill('another sample password');
  await page.getByRole('button', { name: 'Change password' }).click();
  await expect(page.getByText('This is not your current password')).toBeVisible();
  await page.getByLabel('Current password').fill(PASSWORD);
  await page.getByRole('button', { name: 'Change password' }).click();
  await expect(page.getByText('Your password is saved')).toBeVisible();
  await page.reload();
  await expect(accountMenu(page, 'Sample Owner')).toBeVisible();

  await page.goto('/sign-in');
  await signIn(page, 'another sample password');
  await expect(page).toHaveURL('/agents');
});

test('a reset link lets a person choose a new password', async ({ page, errand, checkScreen }) => {
  await page.goto('/settings/people');
  await page.getByRole('button', { name: `Actions for ${ADMIN.email}` }).click();
  await page.getByRole('menuitem', { name: 'Make a password reset link' }).click();
  const link = await page.getByRole('textbox', { name: 'Reset link' }).inputValue();
  expect(link).toContain(`${errand.url}/join#`);

  await page.goto(link);
  await expect(page.getByLabel('Email')).toHaveValue(ADMIN.email);
  await checkScreen('join-reset');
  await page.getByLabel('Password').fill('another sample password');
  await page.getByRole('button', { name: 'Save and sign in' }).click();
  await expect(accountMenu(page)).toBeVisible();

  await page.goto('/sign-in');
  await signIn(page, 'another sample password');
  await expect(page).toHaveURL('/agents');
});
