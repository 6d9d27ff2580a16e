// The scripted model's part as Errand's judge.
import type { Locator, Page } from '@playwright/test';

import type { ModelRequest, Reply } from './harness/model';

export const isJudging = ({ system }: ModelRequest) => system.startsWith('You check whether a text follows');

export const ruling = (verdict: string, reason: string, evidence = '', fix = ''): Reply => ({
  json: { evidence, reason, verdict, fix },
});

export const itemsOf = (within: Page | Locator, list: string) =>
  within.getByRole('list', { name: list, exact: true }).getByRole('listitem');

/** Picks a chip, whose name ends with a count. */
export const show = (page: Page, chip: string) =>
  page.getByRole('radiogroup', { name: 'Show' }).getByText(`${chip} ·`).click();
