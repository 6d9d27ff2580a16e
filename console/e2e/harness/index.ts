// Each test gets its own server, a scripted model, and a browser that is signed in as the admin.
// Any error in the browser's console fails it.
import { test as base, expect } from '@playwright/test';

import { Errand } from './errand';
import { MockModel } from './model';
import { checkScreen } from './screen';

export { ADMIN, PASSWORD } from './errand';
export { expect };

interface Fixtures {
  /** False leaves the first admin's link unused. */
  signedIn: boolean;
  model: MockModel;
  errand: Errand;
  /** Declares HTTP errors that the test provokes, since Chromium logs each one. */
  allowStatus: (...statuses: number[]) => void;
  /** Fails on serious axe findings, light or dark. With SCREENSHOTS set to a folder, saves pictures there. */
  checkScreen: (name: string) => Promise<void>;
}

const workspace = (modelUrl: string) => `
kind: provider
name: mock
type: openai-compatible
base_url: ${modelUrl}
---
kind: workspace
name: default
auto: mock/small
`;

export const test = base.extend<Fixtures>({
  signedIn: [true, { option: true }],

  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async model({}, use) {
    const model = await MockModel.start();
    await use(model);
    model.stop();
  },

  async errand({ model }, use) {
    const errand = await Errand.start();
    try {
      await errand.apply(workspace(model.url));
      await use(errand);
    } finally {
      await errand.stop();
    }
  },

  baseURL: ({ errand }, use) => use(errand.url),

  async page({ page, errand, signedIn }, use) {
    if (signedIn) await errand.signInAsFirstAdmin(page);
    await use(page);
  },

  allowStatus: [
    async ({ context }, use) => {
      const allowed = new Set<number>();
      const errors: string[] = [];
      context.on('weberror', (thrown) => errors.push(thrown.error().stack ?? thrown.error().message));
      context.on('console', (message) => {
        if (message.type() !== 'error') return;
        const { url } = message.location();
        const status = Number(/^Failed to load resource.* status of (\d+)/.exec(message.text())?.[1]);
        const nobodySignedIn = status === 401 && url.endsWith('/api/v1/session');
        // The frame that shows an email refuses the scripts that axe puts in it.
        const sandboxed = url === 'about:srcdoc' && message.text().startsWith('Blocked script execution');
        if (!allowed.has(status) && !nobodySignedIn && !sandboxed) errors.push(`${message.text()} (${url})`);
      });
      await use((...statuses) => statuses.forEach((status) => allowed.add(status)));
      expect(errors, "errors in the browser's console").toEqual([]);
    },
    { auto: true },
  ],

  checkScreen: ({ page }, use) => use((name) => checkScreen(page, name)),
});
