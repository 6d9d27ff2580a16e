// What the journeys' tests share.
import type { Page } from '@playwright/test';

import { button, section, TRIAGE } from './agents';
import type { Errand } from './harness/errand';

/** A run of the scripted model costs $0.0018. */
export const SHOP = `${TRIAGE}
---
{kind: agent, name: writer, instructions: Write a reminder.}
---
{kind: channel, name: mail, type: sandbox}
---
{kind: workspace, name: default, auto: mock/small, models: {mock/small: {price: {input: 10, output: 20}}}}
`;

export const card = (page: Page, step: string) => page.locator(`[data-step="${step}"]`);
export const stops = (page: Page) => page.getByRole('list', { name: 'Path' }).getByRole('listitem');
/** The last, since a dialog comes after the page. */
export const stat = (page: Page, name: string) => page.getByRole('group', { name, exact: true }).last();
export const preview = (page: Page) => section(page, 'Preview').getByRole('group', { name: 'The message' });

export async function addStep(page: Page, after: string, type: string) {
  await button(page, `Add a step after ${after}`).click();
  await page.getByRole('menuitem', { name: new RegExp(`^${type}`) }).click();
}

export async function start(page: Page, starter: string, name: string) {
  await page.getByRole('link', { name: 'New journey' }).click();
  await page.getByRole('button', { name: new RegExp(`^${starter}`) }).click();
  await page.getByRole('dialog').getByRole('textbox').fill(name);
  await button(page, 'Create draft').click();
}

/** Sends objects to Braze's route, as many at a time as it takes. */
export async function track(errand: Errand, kind: 'attributes' | 'events' | 'purchases', objects: object[]) {
  const time = kind === 'attributes' ? undefined : new Date().toISOString();
  for (let at = 0; at < objects.length; at += 75) {
    const some = objects.slice(at, at + 75).map((object) => ({ time, ...object }));
    await errand.call('POST', '/users/track', { [kind]: some });
  }
}
