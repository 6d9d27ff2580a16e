import { button, pick, section } from './agents';
import { ACCOUNT, test } from './deliveries';
import { expect } from './harness';
import type { Errand } from './harness/errand';

const NAME = '<b>O’Neil & Co</b>';
const MAIL = `<h1>Your tent is on its way</h1><p>Hi {{\${first_name}}}, it left us this morning.</p>
  <p><a href="https://shop.example/orders/1">Follow the parcel</a></p>`.replace(/\s+/g, ' ');

const journey = (message: object) =>
  JSON.stringify({
    kind: 'journey',
    name: 'shipping',
    state: 'live',
    entry: { type: 'event', event: 'shipped' },
    steps: [{ id: 'tell', type: 'message', ...message }],
  });

/** Creates the people, has each enter, and waits for the ends of their deliveries. */
async function ship(errand: Errand, people: Record<string, object>) {
  await errand.call('POST', '/users/track', {
    attributes: Object.entries(people).map(([external_id, values]) => ({ external_id, ...values })),
    events: Object.keys(people).map((external_id) => ({ external_id, name: 'shipped' })),
  });
  const ended = async () =>
    (await errand.api('GET', '/deliveries')).items.filter(
      ({ state }: { state: string }) => state !== 'sending',
    );
  await expect.poll(ended).toHaveLength(Object.keys(people).length);
}

test('a sandbox’s mail arrives live, and reads as text where it holds a person’s own', async ({
  page,
  errand,
  checkScreen,
}) => {
  await errand.apply('{kind: channel, name: sandbox, type: sandbox}');
  await errand.apply(journey({ channel: 'sandbox', subject: 'On its way, {{${first_name}}}', body: MAIL }));
  await page.goto('/deliveries');
  await expect(page.getByText('Nothing has been sent yet')).toBeVisible();
  await ship(errand, {
    ada: { first_name: NAME, email: 'ada@example.com' },
    bob: { first_name: 'Bob', email: 'bob@example.com', email_subscribe: 'unsubscribed' },
  });
  await expect(page.getByRole('row', { name: /Bob/ })).toContainText('Unsubscribed from email');
  await checkScreen('deliveries');

  await page.getByRole('searchbox').fill('ada@example.com');
  await expect(page.getByRole('row', { name: /Bob/ })).toBeHidden();
  await page.getByRole('link', { name: `On its way, ${NAME}` }).click();
  const mail = page.getByTitle('The email').contentFrame();
  await expect(mail.getByText(`Hi ${NAME}, it left us`)).toBeVisible();
  await mail.getByRole('link', { name: 'Unsubscribe' }).click();
  await expect(mail.getByRole('heading')).toHaveText('Your tent is on its way');
  await checkScreen('delivery-email');
  await page.getByRole('radiogroup', { name: 'Part' }).getByText('Text').click();
  await expect(page.getByRole('group', { name: 'The message' })).toContainText(
    'https://shop.example/orders/1',
  );

  await section(page, 'Details').getByRole('link', { name: NAME }).click();
  await expect(section(page, 'Messages').getByRole('row', { name: /On its way/ })).toContainText('Sent');
});

test('unknown texts are retried or dismissed, and a suppression is lifted', async ({
  page,
  errand,
  twilio,
  checkScreen,
}) => {
  await errand.apply(`{kind: channel, name: sms, type: twilio, account_sid: ${ACCOUNT}, auth_token: sample,
    from: '+15005550006', base_url: '${twilio.url}'}`);
  await errand.apply(journey({ channel: 'sms', body: 'Hi {{${first_name}}}, your tent is on its way.' }));
  twilio.refusals
    .set('+12025550101', [500, 20500])
    .set('+12025550102', [500, 20500])
    .set('+12025550103', [400, 21614]);
  const person = (first_name: string, n: number) => ({
    first_name,
    phone: `+1202555010${n}`,
    sms_subscribe: 'opted_in',
  });
  await ship(errand, {
    ada: person('Ada', 1),
    bob: person('Bob', 2),
    cy: person('Cy', 3),
    di: person('Di', 4),
  });
  twilio.refusals.clear();

  await page.goto('/deliveries');
  await expect(page.getByRole('alert')).toContainText('2 messages may or may not have arrived');
  await checkScreen('deliveries-texts');
  await page.getByRole('link', { name: 'Review them' }).click();
  await page.getByRole('row', { name: /Bob/ }).getByRole('button', { name: 'Dismiss' }).click();
  await expect(page.getByRole('row', { name: /Bob/ })).toBeHidden();
  await checkScreen('deliveries-unknown');
  await page.getByRole('link', { name: /Hi Ada/ }).click();
  await checkScreen('delivery-unknown');
  await button(page, 'Retry').click();
  await expect(page.getByRole('dialog')).toContainText('they get it twice');
  await button(page, 'Send again').click();
  await expect(page.getByText('Sent', { exact: true })).toBeVisible();
  expect(twilio.messages.slice(4)).toMatchObject([{ To: '+12025550101' }]);

  await page.goto('/deliveries');
  await pick(page, 'State', 'Failed');
  await expect(page.getByRole('table', { name: 'Deliveries' }).getByRole('link')).toHaveText([/Hi Cy/]);
  await page.getByRole('link', { name: 'Suppressions' }).click();
  await expect(page.getByRole('row', { name: /\+12025550103/ })).toContainText('Rejected for good');
  await checkScreen('suppressions');
  await button(page, 'Lift').click();
  await button(page, 'Lift it').click();
  await expect(page.getByText('No address is suppressed')).toBeVisible();

  await errand.signInAs(page, 'viewer');
  await page.goto('/deliveries?state=failed');
  await expect(page.getByRole('link', { name: /Hi Cy/ })).toBeVisible();
  await expect(button(page, 'Retry')).toBeHidden();
});

test('a reader unsubscribes on the page that their link opens', async ({ page, errand, twilio }) => {
  await errand.apply(`{kind: channel, name: sms, type: twilio, account_sid: ${ACCOUNT}, auth_token: sample,
    from: '+15005550006', base_url: '${twilio.url}'}`);
  await errand.apply(journey({ channel: 'sms', body: '{{ unsubscribe_url }}' }));
  await ship(errand, { ada: { phone: '+12025550101', sms_subscribe: 'opted_in' } });
  await page.goto(twilio.messages[0].Body);
  await expect(page.getByText('You will no longer get text messages from us.')).toBeVisible();
  await button(page, 'Unsubscribe').click();
  await expect(page.getByRole('heading')).toHaveText('You are unsubscribed');
  await page.goto(twilio.messages[0].Body);
  await expect(page.getByRole('heading')).toHaveText('You are unsubscribed');
});
