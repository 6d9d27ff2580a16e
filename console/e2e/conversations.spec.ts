import type { Page } from '@playwright/test';

import { button, choose, pick, saveDraft, section, textbox } from './agents';
import { importCatalog, inDialog } from './catalogs';
import { openDesk, PAYMENT, REFUNDED } from './conversations';
import { ADMIN, expect, test } from './harness';

const group = (page: Page, name: string) => page.getByRole('group', { name, exact: true });
const rows = (page: Page, name: string) => page.getByRole('table', { name }).locator('tbody tr');
const assistant = (page: Page) => page.getByRole('button', { name: /^Assistant/ });

async function send(page: Page, field: string, text: string) {
  await textbox(page, field).fill(text);
  await textbox(page, field).press('Enter');
}

test('a team is tested in both modes, and its plan shows every step', async ({
  page,
  errand,
  model,
  checkScreen,
  allowStatus,
}) => {
  await openDesk(errand, model);
  const [chat, log] = [section(page, 'Chat'), section(page, 'Decision log')];
  await page.goto('/testing?agent=returns-desk');
  await textbox(page, 'Objective').fill('Refund the tent that leaked.');
  await page.getByText('User, record, language').click();
  await textbox(page, 'For').fill('sample-1');
  await pick(page, 'About a row of', 'orders');
  await pick(page, 'Row', 'A-1001');
  await checkScreen('testing-start');
  await button(page, 'Start').click();

  await expect(group(page, 'Needs an answer')).toContainText('Which order is it?');
  await log.getByText('What was sent').first().click();
  await expect(log.getByText('Message to the model')).toBeVisible();
  await log.getByText('What was sent').first().click();
  await send(page, 'Your answer', 'The one from last week');
  const approval = group(page, 'Needs approval');
  await expect(approval).toContainText(`"order": "A-1002", "payment": ${PAYMENT}`);
  await expect(log).toContainText(
    /Handed to policy-checker.*Returns in help.*asked for approval of log_refund/,
  );
  await expect(log.getByText('It asked for approval of log_refund')).toBeInViewport();
  await checkScreen('testing-approval');
  await textbox(page, 'Reason, if any').fill('That is the stove.');
  await button(page, 'Reject').click();
  await expect(approval).toContainText('A-1001');
  const sent = page.waitForRequest('**/respond');
  await button(page, 'Approve').click();
  expect((await sent).postDataJSON()).toEqual({ approve: true, question: expect.stringMatching(/^1-\d-0$/) });
  await expect(chat).toContainText(REFUNDED);
  await expect(log).toContainText('log_refund: succeeded');
  const plan = (await log.getByRole('link', { name: /^Open plan/ }).innerText()).replace(/\D/g, '');

  await send(page, 'Follow up', 'Thanks!');
  await expect(chat).toContainText('You are welcome.');
  await expect(log).not.toContainText('Handed to');
  await button(page, 'New test').click();
  await expect(textbox(page, 'Objective')).toHaveValue('Refund the tent that leaked.');
  await choose(page, 'Execution mode', 'Non-interactive');
  await button(page, 'Start').click();
  await expect(chat).toContainText(/Information missing.*Which order is it\?/);
  await expect(log).toContainText('ask_user: nobody to ask');
  await checkScreen('testing-failed');

  allowStatus(404);
  await send(page, 'Id of a past run or plan', '987654');
  await expect(page.getByText('There is no run 987654.')).toBeVisible();
  await send(page, 'Id of a past run or plan', plan);
  await expect(chat).toContainText(REFUNDED);
  await log.getByRole('link', { name: `Open plan ${plan}` }).click();

  await expect(rows(page, 'Tasks')).toContainText([
    /returns-desk.*Succeeded/,
    /Question.*Answered/,
    /look_up_orders.*Succeeded/,
    /policy-checker.*Succeeded/,
    /search_help.*Succeeded/,
    /Approval of log_refund.*Rejected/,
    /Approval of log_refund.*Approved/,
    /^log_refund.*Succeeded/,
  ]);
  await expect(section(page, 'Result').getByRole('link', { name: 'Returns' })).toBeVisible();
  await checkScreen('plan-tasks');
  await page.getByRole('tab', { name: 'Messages' }).click();
  await expect(rows(page, 'Messages')).toContainText(['Refund the tent', 'That is the stove.', REFUNDED]);
  await checkScreen('plan-messages');
  await page.getByRole('tab', { name: 'Tool Executions' }).click();
  await expect(rows(page, 'Tool executions')).toHaveCount(6);
  await rows(page, 'Tool executions').last().click();
  await expect(page.getByRole('dialog')).toContainText(new RegExp(`Approved by.*${PAYMENT}`, 's'));
  await checkScreen('plan-tool');

  await page.goto('/logs?agent=policy-checker');
  await rows(page, 'Runs').first().click();
  await expect(section(page, 'Details')).toContainText(`Handed on byRun ${plan}`);
  await expect(group(page, 'Sources')).toContainText('Returns');
  await checkScreen('run-with-tools');
  await page.getByRole('link', { name: 'Execution plan' }).click();
  await expect(page).toHaveURL(`/plans/${plan}`);
});

test('the assistant brings questions, approvals and results to any page', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  await openDesk(errand, model);
  const start = (request: object) =>
    errand.api('POST', '/background/conversations?wait=30s', { agent: 'returns-desk', ...request });
  await page.goto('/conversations');
  await expect(page.getByText('No conversations yet')).toBeVisible();
  await button(page, 'New conversation').click();
  await page.getByPlaceholder('Choose an agent').click();
  await page.getByRole('option', { name: 'returns-desk' }).click();
  await textbox(page, 'Objective').fill('Refund a <b>torn</b> jacket.');
  await inDialog(page, 'Start').click();
  await expect(group(page, 'Needs an answer')).toBeVisible();
  await expect(section(page, 'Details')).toContainText('Device typeAI Agent Background');
  await checkScreen('conversation');

  await page.goto('/logs?state=waiting');
  await expect(rows(page, 'Runs')).toHaveText([/returns-desk.*Waiting/]);
  const theirs = await start({ objective: 'Refund the tent.', user: 'sample-1', utterances: ['A-1001'] });
  await start({ objective: 'Refund the stove.', user: ADMIN.email, mode: 'non_interactive' });
  await start({ objective: 'Note that the shop is shut on Monday.', user: ADMIN.email });
  await expect(assistant(page)).toHaveText('Assistant 4');
  await assistant(page).click();
  const item = (name: string) => page.getByRole('article', { name });
  await expect(item('Refund a <b>torn</b> jacket.')).toContainText('Which order is it?');
  await expect(item('Refund the tent.')).toContainText(PAYMENT);
  await expect(item('Refund the stove.')).toContainText(/New.*Information missing/);
  await expect(item('Note that')).toContainText('Noted.');
  await checkScreen('assistant');

  await button(page, 'Approve').click();
  await expect(item('Refund the tent.')).toBeHidden();
  const done = await errand.api('GET', `/conversations/${theirs.conversation_id}?wait=30s`);
  expect(done.last_message.text).toBe(REFUNDED);
  await button(page, 'Mark all as read').click();
  await expect(item('Note that')).not.toContainText('New');
  await item('jacket').getByRole('link').click();
  await expect(assistant(page)).toHaveText('Assistant 1');
  await button(page, 'Stop').click();
  await inDialog(page, 'Stop it').click();
  await expect(section(page, 'Execution plans')).toContainText('Cancelled');

  await page.goto('/conversations');
  await expect(rows(page, 'Conversations')).toContainText([
    /Note that.*Succeeded.*AI Agent Background/,
    /stove.*Information missing.*Non-interactive/,
    /tent.*Succeeded/,
    /jacket.*Cancelled.*Console/,
  ]);
  await checkScreen('conversations');
  await pick(page, 'State', 'Failed');
  await expect(rows(page, 'Conversations')).toHaveText([/stove/]);

  await start({ objective: 'Refund the mug.', utterances: ['A-1001'] });
  const address = page.url();
  await errand.signInAs(page, 'viewer');
  await page.goto(address);
  await assistant(page).click();
  await expect(item('Refund the mug.')).toContainText('Editors and admins can respond.');
  await expect(button(page, 'Approve')).toBeHidden();
});

test('abilities, a channel identity and a trigger are set up by form', async ({
  page,
  errand,
  model,
  checkScreen,
  allowStatus,
}) => {
  await openDesk(errand, model);
  const body = async (key: string) => (await errand.api('GET', `/definitions/${key}`)).body;
  await page.goto('/agents/policy-checker');
  await page.getByRole('combobox', { name: 'Catalogs' }).focus();
  await page.keyboard.type('ord');
  await page.getByRole('option', { name: 'orders' }).click();
  await textbox(page, 'Most steps in a run').fill('6');
  await textbox(page, 'Cut a tool’s result at').fill('5KB');
  await pick(page, 'Add instructions for a language', 'German');
  await textbox(page, 'More instructions for German').fill('Say Sie.');
  await page.getByRole('combobox', { name: 'Protected terms' }).fill('Basecamp');
  await page.keyboard.press('Enter');
  await saveDraft(page, 2);
  expect(await body('agent/policy-checker')).toMatchObject({
    knowledge: ['help'],
    catalogs: ['orders'],
    languages: { de: 'Say Sie.' },
    protected_terms: ['Basecamp'],
    limits: { steps: 6, tool_result: '5KB' },
  });
  await section(page, 'Abilities').scrollIntoViewIfNeeded();
  await checkScreen('agent-abilities');

  await page.goto('/settings/channel-identities?add=1');
  await textbox(page, 'Name').fill('help-desk');
  await pick(page, 'Agent that answers', 'returns-desk');
  await button(page, 'Generate').click();
  await inDialog(page, 'Save channel identity').click();
  await expect(group(page, 'Where it listens')).toHaveText(`${errand.url}/channels/help-desk`);
  await textbox(page, 'What was said').fill('{{ body.ticket.text }}');
  await button(page, 'Save').click();
  await expect(page.getByText('Saved. It applies')).toBeVisible();
  expect((await body('channel_identity/help-desk')).inbound).toEqual({ text: '{{ body.ticket.text }}' });
  await checkScreen('identity');

  await page.goto('/triggers?add=1');
  await textbox(page, 'Name').fill('lost-orders');
  await pick(page, 'Catalog', 'orders');
  await button(page, 'Only if the row matches').click();
  await choose(page, 'View of the filter', 'Text');
  await textbox(page, 'Filter as text').fill('state = lost');
  await pick(page, 'Agent', 'returns-desk');
  await textbox(page, 'Show results to').fill(ADMIN.email);
  allowStatus(422);
  await inDialog(page, 'Save trigger').click();
  await expect(page.getByText('Say what the agent is to do')).toBeVisible();
  await textbox(page, 'Objective').fill('Note that {{ record.order }} is lost.');
  await checkScreen('trigger-new');
  await inDialog(page, 'Save trigger').click();
  await expect(section(page, 'Activity')).toContainText('Fired0 times');

  await importCatalog(errand, 'orders', 'order,item,state\nA-1003,Mug,lost\nA-1004,Mug,sent\n', 'order');
  await expect(section(page, 'Activity')).toContainText('Fired1 time');
  await expect(assistant(page)).toHaveText('Assistant 1');
  await button(page, 'Pause').click();
  await expect(button(page, 'Resume')).toBeVisible();
  await textbox(page, 'For one row or person').fill('2');
  await button(page, 'Save').click();
  await expect(page.getByText('Saved. It applies')).toBeVisible();
  await checkScreen('trigger');
  await page.getByRole('link', { name: 'See its conversations' }).click();
  await expect(rows(page, 'Conversations')).toHaveText([/Note that A-1003 is lost.*Trigger lost-orders/]);
  await page.goto('/triggers');
  await expect(rows(page, 'Triggers')).toHaveText([/lost-orders.*Paused.*returns-desk1/]);
  await checkScreen('triggers');

  await page.goto('/testing?agent=returns-desk');
  await textbox(page, 'Objective').fill('Refund the tent that leaked.');
  await page.getByText('User, record, language').click();
  await pick(page, 'Channel identity', 'help-desk');
  await button(page, 'Start').click();
  await expect
    .poll(async () => (await errand.api('GET', '/conversations')).items[0].channel)
    .toBe('help-desk');
});
