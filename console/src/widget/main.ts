// The web chat widget, built on its own as /chat.js. It runs on other people's pages, so it shares no code with
// the console.
import { Api, statusOf } from './api';
import { Panel } from './panel';
import { type Customer, Visitor } from './visitor';
import { words } from './wording';

declare global {
  interface Window {
    ErrandChat?: { open(): void; close(): void; identify(customer: Customer): void; signOut(): void };
  }
}

const TRIES = 4;

/** Waits out a server that is restarting. A refusal is final. */
async function fetchLook(api: Api) {
  for (let tries = 1; ; tries++) {
    try {
      return await api.look();
    } catch (error) {
      if (tries === TRIES || (statusOf(error) ?? 500) < 500) throw error;
      await new Promise((resume) => setTimeout(resume, 1000 * 3 ** tries));
    }
  }
}

const parsed = () =>
  new Promise((resume) => (document.body ? resume(null) : addEventListener('DOMContentLoaded', resume)));

function start({ src, dataset: { channel, wording } }: HTMLScriptElement) {
  if (!channel)
    throw new Error('Errand chat: name the web channel in the script tag, as data-channel="NAME"');
  Object.assign(words, JSON.parse(wording ?? '{}'));
  const api = new Api(new URL(`web_chat/${encodeURIComponent(channel)}`, src).href);

  let panel: Panel | undefined;
  const visitor = new Visitor(api, {
    changed: () => panel?.show(),
    heard: (line) => panel?.heard(line),
    replaced: () => panel?.replaced(),
    lapsed: (unsent) => panel?.lapsed(unsent),
  });
  const ready = Promise.all([fetchLook(api), parsed()]).then(
    ([look]) => (panel = new Panel(api, look, visitor)),
    // A browser does not tell a page why another site refused it.
    (error) =>
      console.warn(`Errand chat: no web channel "${channel}" answered for ${location.origin}`, error),
  );

  window.ErrandChat = {
    open: () => void ready.then(() => panel?.open()),
    close: () => void ready.then(() => panel?.close()),
    identify({ external_id, token }) {
      if (!external_id || !token) throw new TypeError('ErrandChat.identify takes {external_id, token}');
      visitor.identify({ external_id: String(external_id), token });
    },
    signOut: () => visitor.signOut(),
  };
  dispatchEvent(new Event('errand-chat-ready'));
}

if (!window.ErrandChat && document.currentScript instanceof HTMLScriptElement) start(document.currentScript);
