// Single sign-on against oidc-provider, which the OpenID Foundation has certified.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

import type { Page } from '@playwright/test';
import Provider from 'oidc-provider';

import { ADMIN, expect, test as base } from './harness';

const SECRET = 'a sample: secret+';
const FORM =
  '<link rel="icon" href="data:,"><form><input name="login" aria-label="Login"><button>Go</button></form>';

const test = base.extend<{ issuer: string }>({
  // Anyone can sign in there as LOGIN@example.com. To the browser it is another site than 127.0.0.1.
  async issuer({ errand }, use) {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const issuer = `http://localhost:${(server.address() as AddressInfo).port}`;
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const provider = new Provider(issuer, {
      clients: [
        { client_id: 'errand', client_secret: SECRET, redirect_uris: [`${errand.url}/sign-in/callback`] },
      ],
      jwks: { keys: [privateKey.export({ format: 'jwk' })] },
      pkce: { required: () => true },
      claims: { email: ['email', 'email_verified'], profile: ['name'], groups: ['groups'] },
      // Its own pages load a font from the internet.
      features: { devInteractions: { enabled: false } },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_: unknown, sub: string) => ({
        accountId: sub,
        claims: () => ({
          sub,
          email: `${sub}@example.com`,
          email_verified: true,
          name: `Sample ${sub}`,
          groups: sub === 'writer' ? ['marketing'] : [],
        }),
      }),
    });
    const answer = provider.callback();
    server.on('request', async (request, response) => {
      const { pathname, searchParams } = new URL(request.url ?? '', issuer);
      if (!pathname.startsWith('/interaction/')) return answer(request, response);
      const accountId = searchParams.get('login');
      if (!accountId) return response.setHeader('content-type', 'text/html').end(FORM);
      const grant = new provider.Grant({ accountId, clientId: 'errand' });
      grant.addOIDCScope('openid email profile groups');
      const consent = { grantId: await grant.save() };
      return provider.interactionFinished(request, response, { login: { accountId }, consent });
    });
    await use(issuer);
    server.close().closeAllConnections();
  },
});

const accountMenu = (page: Page, name: string) => page.getByRole('button', { name: `Account menu: ${name}` });

/** Opens `path` as a browser that neither side knows. */
async function arrive(page: Page, path: string) {
  await page.goto('about:blank');
  await page.context().clearCookies();
  await page.goto(path);
}

async function signOn(page: Page, login: string) {
  await page.getByRole('button', { name: 'Continue with Sample ID' }).click();
  await page.getByLabel('Login').fill(login);
  await page.getByRole('button', { name: 'Go' }).click();
}

test('an admin sets up a provider, and those whom it should let in get in', async ({
  page,
  issuer,
  errand,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(403, 422);
  await page.goto('/settings/single-sign-on');
  await expect(page.getByLabel('Redirect address')).toHaveValue(`${errand.url}/sign-in/callback`);
  await page.getByLabel('Issuer').fill(issuer);
  await page.getByLabel('Client id').fill('errand');
  await page.getByLabel('Client secret').fill(SECRET);
  await page.getByLabel('Name', { exact: true }).fill('Sample ID');
  await page.getByRole('combobox', { name: 'More scopes' }).pressSequentially('groups ');
  await page.getByRole('button', { name: 'Add a rule' }).click();
  await page.getByLabel('Group', { exact: true }).fill('marketing');
  await page.getByLabel('Passwords work too').click();
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByText(/keep passwords on until an admin has signed in/i)).toBeVisible();
  await page.getByLabel('Passwords work too').click();
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByText('Stored encrypted, and never shown again.')).toBeVisible();
  await checkScreen('single-sign-on');

  await page.getByRole('button', { name: 'Turn off' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Turn off' }).click();
  await expect(page.getByRole('button', { name: 'Turn on' })).toBeVisible();
  expect((await errand.api('GET', '/sign-on')).provider).toBeNull();
  await page.reload();
  await page.getByRole('button', { name: 'Turn on' }).click();
  await expect(page.getByLabel('Issuer')).toBeEnabled();

  await arrive(page, '/sign-in');
  await expect(page.getByLabel('Password')).toBeVisible();
  await checkScreen('sign-in-both');
  await signOn(page, 'stranger');
  await expect(page.getByRole('alert')).toContainText(/stranger@example.com has no access here/i);
  await checkScreen('sign-on-refused');

  await arrive(page, '/account');
  await signOn(page, 'writer');
  await expect(page.getByText('You sign in as writer@example.com, and are a viewer.')).toBeVisible();
  await expect(page).toHaveURL('/account');
});

test('with passwords off, invitations go through the provider and the operator has a way in', async ({
  page,
  issuer,
  errand,
  checkScreen,
}) => {
  const settings = {
    kind: 'single_sign_on',
    name: 'default',
    label: 'Sample ID',
    issuer,
    client_id: 'errand',
    client_secret: SECRET,
  };
  await errand.apply(JSON.stringify(settings));
  await arrive(page, '/');
  await signOn(page, 'admin');
  await expect(accountMenu(page, ADMIN.name)).toBeVisible();
  await errand.apply(JSON.stringify({ ...settings, passwords: false }));

  await arrive(page, await errand.cli('users', 'invite', 'new@example.com', '--public-url', errand.url));
  await expect(page.getByRole('button', { name: 'Continue with Sample ID' })).toBeVisible();
  await expect(page.getByLabel('Password')).toHaveCount(0);
  await checkScreen('join-through-provider');
  await signOn(page, 'new');
  await expect(accountMenu(page, 'Sample new')).toBeVisible();

  await arrive(page, '/');
  await expect(page.getByRole('button', { name: 'Continue with Sample ID' })).toBeVisible();
  await expect(page.getByLabel('Password')).toHaveCount(0);
  await page.goto(await errand.cli('users', 'reset', ADMIN.email, '--public-url', errand.url));
  await page.getByRole('button', { name: 'Sign in' }).click();
  await expect(accountMenu(page, ADMIN.name)).toBeVisible();
});
