import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

import { expect, test } from './harness';

/** No use of the product sets a job aside, so these are written into its database. */
async function write(dir: string, sql: string) {
  const program = 'import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=30).executescript(sys.argv[2])';
  await promisify(execFile)('python3', ['-c', program, join(dir, 'errand.db'), sql]);
}

test('the system page shows nodes, queues and providers, and retries what was set aside', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  const table = (name: string) => page.getByRole('table', { name, exact: true });
  await page.goto('/agents');
  await page.getByRole('link', { name: 'System', exact: true }).click();
  await expect(table('Nodes')).toContainText('Requests and jobs');
  await expect(table('Providers')).toContainText(/mock.*Idle/);
  await expect(table('Jobs set aside')).toBeHidden();

  model.answer({ status: 401, message: 'Incorrect API key' });
  await errand.apply('{kind: agent, name: triage, model: mock/small, instructions: Judge.}');
  await errand.api('POST', '/agents/triage/invoke', { input: { text: 'Late.' } });
  const job = "('<b>future</b>', 'imports', 2, 0, '', 7, 0)";
  await write(
    errand.dir,
    `INSERT INTO jobs (kind, queue, lane, due, payload, batch, owner) VALUES ${job}, ${job}, ${job}`,
  );
  await expect.poll(async () => (await errand.api('GET', '/system')).jobs.set_aside).toBe(3);
  await page.reload();
  const jobs = table('Jobs set aside').locator('tbody tr');
  await expect(jobs).toHaveText(Array(3).fill(/nothing handles jobs of kind "<b>future<\/b>"/));
  await expect(table('Providers')).toContainText(/its key is refused.*Failing/);
  await checkScreen('system');

  await write(errand.dir, "UPDATE jobs SET kind = 'chores' WHERE batch = 7");
  await jobs
    .first()
    .getByRole('button', { name: /Retry job/ })
    .click();
  await expect(jobs).toHaveCount(2);
  await page.getByRole('button', { name: 'Retry all…' }).click();
  await page.getByRole('button', { name: 'Retry them' }).click();
  await expect(page.getByText('Put 2 jobs back in line')).toBeVisible();
  await expect(table('Jobs set aside')).toBeHidden();
  await expect(table('Queues')).toContainText(/importsBulk.*3/);
});
