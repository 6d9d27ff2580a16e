import { act, button, pick, section, textbox } from './agents';
import { inDialog } from './catalogs';
import { expect, test } from './harness';
import { card, SHOP, start, stat, stops, track } from './journeys';
import { addSamplePeople } from './people';

const NUDGE = `
kind: journey
name: nudge
state: live
entry: {type: event, event: browsed}
steps:
  - {id: wait, type: delay, for: 2d}
  - {id: note, type: message, channel: mail, subject: Hello, body: Come back.}
`;

const CART = `
kind: journey
name: cart
description: Reminds people of their carts.
state: live
entry: {type: event, event: added_to_cart}
conversions: [{event: purchase, within: 3d}]
steps:
  - id: copy_test
    type: experiment
    control: 20
    paths: [{name: Agent, share: 40, next: write}, {name: Fixed text, share: 40, next: fixed_reminder}]
  - {id: write, type: agent, agent: writer, include: {context: true}, save_as: reminder}
  - {id: agent_reminder, type: message, channel: mail, subject: Your cart, body: "{{ context.reminder }}", next: end}
  - {id: fixed_reminder, type: message, channel: mail, subject: Your cart, body: It is waiting.}
`;

test('a live journey is changed under people, paused and archived', async ({ page, errand, checkScreen }) => {
  await errand.apply(`${SHOP}---${NUDGE}`);
  await addSamplePeople(errand);
  const browse = (external_id: string) => track(errand, 'events', [{ external_id, name: 'browsed' }]);
  const entries = async () => (await errand.api('GET', '/journeys/nudge/entries')).items;
  await browse('ada');
  await page.goto('/journeys/nudge?step=note');
  await expect(card(page, 'wait')).toContainText('1 here now');

  await textbox(page, 'Subject').fill('Hello again');
  await button(page, 'Publish…').click();
  await page.getByRole('radio', { name: 'Let them finish' }).check();
  await inDialog(page, 'Publish').click();
  await expect(page.getByRole('dialog')).toBeHidden();
  await browse('ben');
  await expect.poll(entries).toMatchObject([{ version: 3 }, { version: 1 }]);

  await card(page, 'wait').click();
  await page.keyboard.press('Delete');
  await button(page, 'Publish…').click();
  await expect(page.getByRole('radio', { name: 'Move them' })).toBeChecked();
  await expect(page.getByRole('dialog')).toContainText('2 people are at a step that this version lacks');
  await checkScreen('journey-publish');
  await inDialog(page, 'Publish').click();
  await expect.poll(entries).toMatchObject([{ version: 5 }, { version: 5 }]);

  await button(page, 'Pause').click();
  await inDialog(page, 'Pause').click();
  await expect(page.getByText('This journey is paused.')).toBeVisible();
  await browse('cy');
  await button(page, 'Resume').click();
  await expect(button(page, 'Pause')).toBeVisible();
  expect(await entries()).toHaveLength(2);

  await page.getByRole('tab', { name: 'People' }).click();
  await page.getByRole('link', { name: 'Ada Sample' }).click();
  await expect(stops(page)).toHaveText([/Wait.*Here now.*Until/]);
  await button(page, 'Take out of the journey').click();
  await inDialog(page, 'Take out').click();
  await expect(page.getByRole('complementary')).toContainText('Left early');

  await act(page, 'nudge', 'Archive');
  await inDialog(page, 'Archive').click();
  await expect(page.getByText('This journey is archived.')).toBeVisible();
  await act(page, 'nudge', 'Bring back as a draft');
  await expect(button(page, 'Launch…')).toBeEnabled();

  await errand.apply(NUDGE.replace('live', 'paused'));
  await button(page, 'Resume').click();
  await expect(button(page, 'Pause')).toBeVisible();

  await errand.signInAs(page, 'viewer');
  await page.goto('/journeys/nudge?step=note');
  await expect(page.getByRole('combobox', { name: 'Channel' })).toBeDisabled();
  await expect(page.getByRole('button', { name: /Add a step|Pause|Publish|Test run/ })).toHaveCount(0);
});

test('an experiment shows what an agent adds, and its winner ships', async ({
  page,
  errand,
  checkScreen,
}) => {
  await errand.apply(`${SHOP}---${CART}`);
  const ids = Array.from({ length: 150 }, (_, number) => `sample-${number}`);
  await track(
    errand,
    'attributes',
    ids.map((id) => ({ external_id: id, email: `${id}@example.com` })),
  );
  await track(
    errand,
    'events',
    ids.map((id) => ({ external_id: id, name: 'added_to_cart' })),
  );
  await expect
    .poll(async () => (await errand.api('GET', '/journeys/cart')).completed, { timeout: 60_000 })
    .toBe(150);
  await page.goto('/journeys/cart?tab=results');
  const experiment = section(page, 'Copy test');
  await expect(experiment.getByRole('status')).toContainText('Nobody has converted yet');

  // One in ten buys anyway, and so do four in five of those whom the agent wrote to.
  const { items } = await errand.api('GET', '/deliveries?step=agent_reminder&limit=100');
  const written = items.map(({ address }: { address: string }) => address.split('@')[0]);
  const buyers = ids.filter((id, number) => (written.includes(id) ? number % 5 !== 0 : number % 10 === 0));
  await track(
    errand,
    'purchases',
    buyers.map((id) => ({ external_id: id, product_id: 'mug', currency: 'USD', price: 20 })),
  );
  await expect(stat(page, 'Converted')).toContainText(`${buyers.length} did purchase`);
  await expect(stat(page, 'Revenue')).toContainText(`${(buyers.length * 20).toLocaleString('en-US')}.00`);
  await expect(stat(page, 'Agent cost')).toContainText(`$${(written.length * 0.0018).toFixed(2)}`);
  await checkScreen('journey-results');

  await pick(page, 'Compare with', 'Compared with Fixed text');
  await expect(experiment.getByRole('row', { name: /^Fixed text/ })).toContainText('Baseline');
  await expect(experiment.getByRole('status')).toContainText(/Agent converts best.*against Fixed text/);
  await button(page, 'Ship Agent').click();
  await expect(experiment.getByRole('status')).toContainText('Agent is shipped');
  await page.getByRole('tab', { name: 'Journey' }).click();
  await expect(card(page, 'copy_test')).toContainText('Everyone takes Agent');
  await checkScreen('journey-live');

  await page.getByRole('link', { name: 'Journeys' }).last().click();
  await expect(page.getByRole('row', { name: /cart/ })).toContainText(/Live.*150/);
  await checkScreen('journeys');
});

test("a win-back sends a Copywriter's words, and its results lead to who got the fallback", async ({
  page,
  errand,
  model,
}) => {
  const { items: templates } = await errand.api('GET', '/agent-templates');
  const { body } = templates.find(({ id }: { id: string }) => id === 'copywriter');
  await errand.apply(`${SHOP}\n---\n${JSON.stringify({ kind: 'agent', name: 'copywriter', ...body })}`);
  const ids = Array.from({ length: 20 }, (_, number) => `sample-${number}`);
  await track(
    errand,
    'attributes',
    ids.map((id) => ({ external_id: id, first_name: 'Lapsed', email: `${id}@example.com` })),
  );
  const bought = {
    product_id: 'mug',
    currency: 'USD',
    price: 20,
    time: new Date(Date.now() - 100 * 86_400_000).toISOString(),
  };
  await track(
    errand,
    'purchases',
    ids.map((id) => ({ external_id: id, ...bought })),
  );
  // Whoever is asked about first gets no usable answer.
  model.answer(({ messages }) =>
    messages[0]?.content === model.requests[0]?.system
      ? 'No JSON.'
      : { json: { subject: 'Hello', message: 'We kept your seat.' } },
  );

  await page.goto('/journeys');
  await start(page, 'Win-back', 'win-back');
  await card(page, 'write').click();
  await expect(page.getByRole('link', { name: 'Make a new one' })).toHaveAttribute('href', '/agents/new');
  await pick(page, 'Agent', 'copywriter');
  await expect(page.getByText('context.invitation.subject, context.invitation.message')).toBeVisible();
  await textbox(page, 'Value of product').fill('mugs for {{ ${user_id} }}');
  await button(page, 'Launch…').click();
  await expect(stat(page, 'Audience')).toContainText('20 people');
  await inDialog(page, 'Send now').click();
  await expect(stat(page, 'Finished')).toContainText('20');
  await page.goto('/journeys/win-back?step=write');
  await expect(page.getByRole('link', { name: 'See its runs' })).toBeVisible();
  await page.getByRole('tab', { name: 'Results' }).click();

  const { items } = await errand.api('GET', '/deliveries');
  const sent = await Promise.all(
    items.map(({ id }: { id: string }) => errand.api('GET', `/deliveries/${id}`)),
  );
  const bodies = sent.map(({ content }) => content.body).join();
  expect(bodies).toContain('We kept your seat.');
  expect(bodies).not.toContain('Hello');

  const step = section(page, 'Agents').getByRole('row', { name: /^Write/ });
  await expect(step.getByRole('cell').nth(4)).toHaveText('1');
  await step.getByRole('link').click();
  await page
    .getByRole('row', { name: /Fallback/ })
    .getByRole('link')
    .first()
    .click();
  await section(page, 'Details').getByRole('link', { name: 'Lapsed' }).click();
  await expect(page).toHaveURL(/\/people\/\d+/);
});
