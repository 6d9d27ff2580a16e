import { button, choose, pick, section, textbox } from './agents';
import { ACCOUNT, test } from './deliveries';
import { expect } from './harness';

const TOKEN = 'sample-token-0123456789';

test('a channel is added and tested, and its secret never comes back', async ({
  page,
  errand,
  twilio,
  allowStatus,
  checkScreen,
}) => {
  allowStatus(422);
  await page.goto('/settings/channels');
  await button(page, 'Add the first channel').click();
  await pick(page, 'Stands in for', 'Push');
  await choose(page, 'Type', 'Email');
  await textbox(page, 'From').fill('Sample Shop');
  await checkScreen('channel-add-email');

  await choose(page, 'Type', 'SMS, RCS, WhatsApp');
  await expect(textbox(page, 'From')).toBeEmpty();
  await textbox(page, 'Account SID').fill('AC1');
  await page.getByLabel('Auth token').fill(TOKEN);
  await textbox(page, 'From').fill('+15005550006');
  await button(page, 'Save channel').click();
  await expect(page.getByText('Expected AC and 32 hex digits')).toBeVisible();
  await textbox(page, 'Account SID').fill(` ${ACCOUNT} `);
  await button(page, 'Save channel').click();
  await expect(page.getByText('Stored encrypted, and never shown again.')).toBeVisible();
  await expect(page.getByRole('alert')).toContainText('--public-url');
  await expect(section(page, 'Replies')).toContainText(`${errand.url}/channels/sms`);
  expect((await errand.api('GET', '/definitions/channel/sms')).body).toEqual({
    type: 'twilio',
    account_sid: ACCOUNT,
    auth_token: { stored: true },
    from: '+15005550006',
  });
  expect(await page.content()).not.toContain(TOKEN);

  // A stored token goes only to the host that it was saved for.
  await textbox(page, 'API address').fill(twilio.url);
  await button(page, 'Save').click();
  await expect(page.getByText('needs auth_token')).toBeVisible();
  await page.getByLabel('Auth token').fill(TOKEN);
  await button(page, 'Save').click();
  await expect(page.getByText('--public-url')).toBeHidden();
  expect((await errand.api('GET', '/definitions/channel/sms')).published_body.base_url).toBe(twilio.url);

  await textbox(page, 'Phone number').fill('+1 202 555 0199');
  await button(page, 'Send a test').click();
  await expect(section(page, 'Test').getByRole('alert')).toContainText('It was accepted');
  expect(twilio.messages).toMatchObject([{ To: '+12025550199' }]);
  await checkScreen('channel');

  await errand.apply('{kind: channel, name: sandbox, type: sandbox}');
  await page.goto('/settings/channels');
  await expect(page.getByRole('row', { name: /^sandbox/ })).toContainText('Email, in a sandbox');
  await checkScreen('channels');
  await errand.signInAs(page, 'editor');
  await page.goto('/settings/channels/sms');
  await expect(textbox(page, 'From')).toBeDisabled();
  await expect(button(page, 'Send a test')).toBeHidden();
});

test('quiet hours and frequency caps are set by form', async ({ page, errand, allowStatus, checkScreen }) => {
  allowStatus(422);
  await page.goto('/settings/delivery-rules');
  await page.getByRole('switch', { name: 'Keep quiet hours' }).check();
  await page.getByLabel('Until').fill('07:30');
  await button(page, 'Add a cap').click();
  await pick(page, 'Counting', 'SMS');
  await textbox(page, 'In so many days').fill('45');
  await button(page, 'Save').click();
  await expect(textbox(page, 'In so many days')).toHaveAttribute('aria-invalid', 'true');
  await textbox(page, 'In so many days').fill('1');
  await button(page, 'Add a cap').click();
  await checkScreen('delivery-rules');
  await button(page, 'Save').click();
  await expect(page.getByText('Unsaved changes')).toBeHidden();
  expect((await errand.api('GET', '/definitions/delivery_rules/default')).published_body).toEqual({
    quiet_hours: { from: '21:00', until: '07:30' },
    frequency_caps: [
      { medium: 'sms', messages: 3, days: 1 },
      { messages: 3, days: 7 },
    ],
  });
});
