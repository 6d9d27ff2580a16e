// Opens pages in Chromium, each with an empty cache, and prints what each load took. See browser.py.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const { chromium } = createRequire(new URL('../console/', import.meta.url))('@playwright/test');
const { executablePath, url, token, pages, times, network, widget } = JSON.parse(readFileSync(0, 'utf8'));

/** Runs in the page. Its content is there once the text is, nothing is loading, and a frame has been drawn. */
function watch(pattern) {
  window.shown = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      const main = document.querySelector('main');
      if (!new RegExp(pattern).test(main?.textContent) || main.querySelector('[aria-label=Loading]')) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    });
    observer.observe(document, { childList: true, subtree: true, characterData: true });
    setTimeout(resolve, 60_000);
  });
}

async function figures() {
  const content = await window.shown;
  if (!content) throw new Error(`${location.pathname} shows only: ${document.body.innerText.slice(0, 900)}`);
  const paint = await new Promise((resolve) =>
    new PerformanceObserver((list) => {
      for (const entry of list.getEntriesByName('first-contentful-paint')) resolve(entry.startTime);
    }).observe({ type: 'paint', buffered: true }),
  );
  const files = performance.getEntriesByType('resource').filter((file) => file.startTime < content);
  const bytes = (ending) =>
    files.filter(({ name }) => ending.test(name)).reduce((sum, file) => sum + file.encodedBodySize, 0);
  const sizes = { code: bytes(/\.(js|css)$/), fonts: bytes(/\.woff2$/), data: bytes(/\/api\//) };
  return { paint: paint / 1000, content: content / 1000, requests: files.length, ...sizes };
}

/** Runs in the page: from asking the widget to open until its field is drawn. */
async function openWidget() {
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const field = () =>
    [...document.querySelectorAll('*')].map((it) => it.shadowRoot?.querySelector('textarea'));
  const start = performance.now();
  window.ErrandChat.open();
  do await frame();
  while (!field().some((it) => it?.checkVisibility()) && performance.now() - start < 30_000);
  return (performance.now() - start) / 1000;
}

const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
try {
  const signedIn = await browser.newContext();
  await signedIn.request.post(`${url}/api/v1/links/use`, {
    headers: { 'X-Requested-With': 'errand' },
    data: { token, name: 'Sample Admin', password: 'a sample password' },
    failOnStatusCode: true,
  });
  const options = { storageState: await signedIn.storageState(), viewport: { width: 1440, height: 900 } };
  const loads = {};
  for (const [path, pattern] of Object.entries(pages)) {
    loads[path] = [];
    for (let time = 0; time < times; time++) {
      const context = await browser.newContext(options);
      const page = await context.newPage();
      if (network) {
        const session = await context.newCDPSession(page);
        await session.send('Network.enable');
        await session.send('Network.emulateNetworkConditions', { offline: false, ...network });
      }
      await page.addInitScript(watch, pattern);
      await page.goto(url + path);
      const load = await page.evaluate(figures);
      if (widget) {
        await page.getByRole('button', { name: 'Open chat' }).waitFor();
        load.opening = await page.evaluate(openWidget);
        await page.getByRole('textbox', { name: 'Message' }).waitFor({ timeout: 1000 });
      }
      loads[path].push(load);
      await context.close();
    }
  }
  console.log(JSON.stringify(loads));
} finally {
  await browser.close();
}
