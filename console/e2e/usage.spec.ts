import { choose, pick, section } from './agents';
import { expect, test } from './harness';
import { seedRuns } from './logs';

test('usage adds up the runs by agent and by model, and leads to them', async ({
  page,
  errand,
  model,
  checkScreen,
}) => {
  await page.goto('/usage');
  await expect(page.getByText('No runs in this period')).toBeVisible();
  await seedRuns(errand, model);
  await page.reload();

  const figure = (name: string) => page.getByRole('group', { name, exact: true });
  const chart = (name: string) => section(page, name).getByRole('img').first();
  await expect(figure('Runs')).toHaveText('Runs8');
  await expect(figure('Succeeded')).toContainText('87.5%');
  await expect(chart('Runs')).toHaveAccessibleName(/triage: 6, tagline: 2/);
  await expect(chart('Outcomes')).toHaveAccessibleName(/Succeeded: 7, Failed: 1/);
  await expect(chart('Time to answer')).toHaveAccessibleName(/median\): \d/);
  await expect(chart('Tokens')).toHaveAccessibleName(/In: 840, Out: 210/);
  await expect(chart('Credits')).toHaveAccessibleName(/triage: 5, tagline: 6/);
  await expect(chart('Cost')).toHaveAccessibleName(/triage: \$0.009, tagline: \$0.006/);
  await expect(page.getByRole('table', { name: 'Budgets' })).toContainText(/tagline.*of \$0.25/);
  await checkScreen('usage');

  await choose(page, 'Group by', 'By model');
  await expect(chart('Runs')).toHaveAccessibleName(/mock\/small: 6, mock\/large: 2/);
  await pick(page, 'Agent', 'triage');
  await expect(figure('Runs')).toHaveText('Runs6');
  await page.getByRole('link', { name: '1 (16.7%)' }).click();
  await expect(page).toHaveURL(/\/logs\?.*model=mock%2Fsmall/);
  await expect(page.getByRole('table', { name: 'Runs' }).locator('tbody tr')).toHaveText([
    /Model unavailable.*Unanswerable/,
  ]);
  await page.getByRole('link', { name: /^triage, run/ }).click();
  await expect(section(page, 'Output').getByRole('alert')).toContainText(/See providers.*HTTP 500/);
});
