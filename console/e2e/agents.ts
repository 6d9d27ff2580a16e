// What the agents' tests share.
import type { Page } from '@playwright/test';

import { expect } from './harness';

export const TRIAGE = `
kind: agent
name: triage
description: Labels each review, and flags those that need a reply.
tags: [feedback]
instructions: Judge this review of {{ input.product }}.
inputs: {text: required, product: optional}
output:
  fields:
    sentiment: {type: string, enum: [positive, negative]}
    needs_reply: boolean
`;

export const GLAD = { json: { sentiment: 'positive', needs_reply: false } };

export const textbox = (page: Page, name: string) => page.getByRole('textbox', { name, exact: true });
export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const section = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

export async function pick(page: Page, field: string, option: string) {
  await page.getByRole('combobox', { name: field, exact: true }).click();
  await page.getByRole('option', { name: option, exact: true }).click();
}

/** Chooses in a row of segments, whose radio buttons are hidden behind their labels. */
export async function choose(page: Page, group: string, option: string) {
  await page.getByRole('radiogroup', { name: group }).getByText(option, { exact: true }).click();
}

export async function act(page: Page, agent: string, action: string) {
  await button(page, `Actions for ${agent}`).click();
  await page.getByRole('menuitem', { name: action }).click();
}

export async function saveDraft(page: Page, version: number) {
  await button(page, 'Save draft').click();
  await expect(page.getByText(`Saved as version ${version}.`)).toBeVisible();
}
