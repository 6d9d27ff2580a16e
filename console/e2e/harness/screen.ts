// Checks what is on screen for accessibility, and saves pictures of it when asked.
import { join } from 'node:path';

import { AxeBuilder } from '@axe-core/playwright';
import { expect, type Page } from '@playwright/test';

const NARROW = { width: 390, height: 844 };

/** Colours are judged once nothing is loading or fading. */
async function settle(page: Page) {
  await expect(page.getByRole('status', { name: 'Loading' })).toHaveCount(0);
  await page.evaluate(async () => {
    await document.fonts.ready;
    await new Promise(requestAnimationFrame);
    const ending = document
      .getAnimations()
      .filter(({ effect }) => effect?.getTiming().iterations !== Infinity);
    await Promise.allSettled(ending.map(({ finished }) => finished));
  });
}

async function setScheme(page: Page, colorScheme: 'light' | 'dark') {
  await page.emulateMedia({ colorScheme });
  await expect(page.locator('html')).toHaveAttribute('data-mantine-color-scheme', colorScheme);
  await settle(page);
}

async function seriousFindings(axe: AxeBuilder) {
  // Legacy mode only leaves out frames of other origins, and saves opening a second page.
  const { violations } = await axe.setLegacyMode().analyze();
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html.slice(0, 300)}\n${node.failureSummary}`),
    );
}

async function save(page: Page, name: string) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  const fullPage = !(await page.getByRole('dialog').first().isVisible());
  await page.screenshot({ path: join(folder, `${name}.png`), fullPage });
}

export async function checkScreen(page: Page, name: string) {
  await setScheme(page, 'dark');
  await save(page, `${name}-dark`);
  const dark = await seriousFindings(new AxeBuilder({ page }).withRules('color-contrast'));

  await setScheme(page, 'light');
  await save(page, `${name}-light`);
  const light = await seriousFindings(new AxeBuilder({ page }).options({ resultTypes: ['violations'] }));

  const wide = page.viewportSize();
  if (process.env.SCREENSHOTS && wide) {
    await page.setViewportSize(NARROW);
    await settle(page);
    await save(page, `${name}-narrow`);
    await page.setViewportSize(wide);
  }
  expect.soft({ light, dark }, `axe findings on ${name}`).toEqual({ light: [], dark: [] });
}
