// The launcher and the chat's window.
import { type Api, type Line, type Look, statusOf } from './api';
import { composer } from './composer';
import { button, element, icon, inkOn, setText } from './dom';
import { Kept } from './kept';
import { signIn } from './signIn';
import styles from './styles.css?inline';
import { speaker, Transcript } from './transcript';
import type { Visitor } from './visitor';
import { fill, words } from './wording';

/** As in the styles. There the window fills the screen, so the page behind it is out of reach. */
const PHONE = matchMedia('(max-width: 480px), (max-height: 480px)');
/** There, focusing the field raises a keyboard over the reply. */
const TOUCH = matchMedia('(pointer: coarse)');

export class Panel {
  private readonly launcher = button({ class: 'launcher', 'aria-haspopup': 'dialog' }, icon('chat'), () =>
    this.open(),
  );
  private readonly badge = element('span', { class: 'badge', 'aria-hidden': 'true' });
  private readonly dialog = element('dialog', { 'aria-labelledby': 'title' });
  private readonly who = element('p');
  private readonly standing = element('p', { class: 'standing', role: 'status' });
  private readonly signingIn = element('div');
  private readonly composer = composer((text) => this.say(text));
  private readonly transcript: Transcript;
  private readonly tools = {
    callPerson: button({ class: 'link' }, words.callPerson, () => this.callPerson()),
    signIn: button({ class: 'link' }, words.signIn, () => this.signIn()),
    signOut: button({ class: 'link' }, words.signOut, () => this.visitor.signOut()),
    clear: button({ class: 'link' }, words.clear, () => this.visitor.signOut()),
  };
  /** A modal window silences whatever is outside it, and a closed one whatever is inside. */
  private readonly voices = {
    inside: element('div', { class: 'unseen', 'aria-live': 'polite' }),
    outside: element('div', { class: 'unseen', 'aria-live': 'polite' }),
  };

  /** Once the chat has been opened in this tab: whether it still is. */
  private readonly wasOpen: Kept<boolean>;
  private unread = 0;
  private remark = '';

  constructor(
    private readonly api: Api,
    private readonly look: Look,
    private readonly visitor: Visitor,
  ) {
    this.wasOpen = new Kept('sessionStorage', `errand-chat-open ${api.url}`);
    this.transcript = new Transcript(look, {
      choose: (text) => {
        this.say(text);
        this.focus();
      },
      retry: (message) => {
        visitor.thread.send(message);
        this.focus();
      },
    });
    this.mount();
    this.listen();
    // Going to another page must neither lose the chat nor cover that page.
    if (this.wasOpen.get() && !PHONE.matches) this.dialog.open = true;
    this.follow();
    this.show();
  }

  open() {
    if (!this.dialog.open) this.dialog[PHONE.matches ? 'showModal' : 'show']();
    this.wasOpen.set(true);
    this.unread = 0;
    this.follow();
    this.show();
    this.focus();
  }

  close() {
    if (!this.dialog.open) return;
    const hadFocus = this.dialog.matches(':focus-within');
    this.dialog.close();
    this.wasOpen.set(false);
    this.show();
    if (hadFocus) this.launcher.focus();
  }

  heard(line: Line) {
    if (this.dialog.open) this.voices.inside.append(element('p', {}, `${speaker(line)}: ${line.text}`));
    else setText(this.voices.outside, fill(words.unread, ++this.unread));
  }

  /** Nothing of the last visitor stays, not even what they had begun to type. */
  replaced() {
    const hadFocus = this.dialog.matches(':focus-within');
    for (const part of [this.signingIn, ...Object.values(this.voices)]) part.replaceChildren();
    if (this.visitor.kind === 'anonymous' || this.who.textContent) this.composer.write('');
    this.remark = '';
    this.unread = 0;
    this.follow();
    this.show();
    if (hadFocus) this.focus();
  }

  lapsed(unsent: string) {
    this.remark = words.lapsed;
    this.show();
    this.composer.write(unsent);
  }

  show() {
    const { look, tools, dialog } = this;
    const { thread, kind, name } = this.visitor;
    const { state } = thread.status;
    const isAnonymous = kind === 'anonymous';
    const mayWrite = look.anonymous || !isAnonymous;
    const isSigningIn = this.signingIn.hasChildNodes();

    this.launcher.hidden = dialog.open;
    this.launcher.ariaLabel = this.unread ? `${words.open}. ${fill(words.unread, this.unread)}` : words.open;
    setText(this.badge, this.unread ? String(this.unread) : '');
    setText(this.who, name ? fill(words.signedIn, name) : '');

    const standing = !mayWrite ? words.mustSignIn : state && state !== 'agent' ? words[state] : '';
    setText(this.standing, thread.isOffline ? words.offline : this.remark || standing);
    this.composer.root.hidden = !mayWrite || isSigningIn;
    tools.callPerson.hidden = !mayWrite || isSigningIn || state === 'queued' || state === 'person';
    tools.signIn.hidden = !isAnonymous || isSigningIn || !look.codes_to;
    tools.signOut.hidden = kind !== 'code';
    tools.clear.hidden = !isAnonymous || isSigningIn || thread.lines.length === 0;
    this.transcript.show(thread, mayWrite && !isSigningIn);
  }

  private mount() {
    const title = element('h2', { id: 'title', dir: 'auto' }, this.look.title ?? words.title);
    const close = button({ 'aria-label': words.close }, icon('close'), () => this.close());
    this.dialog.append(
      element('div', { class: 'top' }, element('div', {}, title, this.who), close),
      this.transcript.root,
      this.standing,
      this.signingIn,
      this.composer.root,
      element('div', { class: 'tools' }, ...Object.values(this.tools)),
      this.voices.inside,
    );
    this.launcher.append(this.badge);

    const root = element('div', { class: 'chat' }, this.launcher, this.dialog, this.voices.outside);
    if (this.look.color) {
      root.style.setProperty('--accent', this.look.color);
      root.style.setProperty('--on-accent', inkOn(this.look.color));
    }
    // Unlike a style element, this needs no leave from the page's content security policy.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(styles);
    const host = document.createElement('errand-chat');
    const shadow = host.attachShadow({ mode: 'open' });
    shadow.adoptedStyleSheets = [sheet];
    shadow.append(root);
    document.body.append(host);
  }

  private listen() {
    const { dialog } = this;
    // The page cannot see that these are typed into a field, and would take them for its shortcuts.
    for (const type of ['keydown', 'keypress', 'keyup']) {
      dialog.addEventListener(type, (event) => event.stopPropagation());
    }
    dialog.addEventListener('keydown', (event) => {
      if (event.key === 'Escape' && !event.isComposing) this.close();
    });
    // A phone's back gesture closes it too.
    dialog.addEventListener('close', () => {
      this.wasOpen.set(dialog.open);
      this.show();
    });
    // A browser has few connections to a server, so tabs in the background give theirs up.
    document.addEventListener('visibilitychange', () => this.follow());
    addEventListener('online', () => {
      this.visitor.thread.pause();
      this.follow();
    });
    // A phone's keyboard covers the page rather than shrinking it.
    const fit = () => {
      dialog.style.setProperty('--visible-height', `${visualViewport?.height}px`);
      dialog.style.setProperty('--visible-top', `${visualViewport?.offsetTop}px`);
    };
    for (const type of ['resize', 'scroll']) visualViewport?.addEventListener(type, fit);
  }

  private follow() {
    const { thread, isMet, kind } = this.visitor;
    if (document.hidden) thread.pause();
    else if (isMet && (kind !== 'host' || this.wasOpen.get() !== undefined)) thread.follow();
  }

  private focus() {
    const { root, field } = this.composer;
    (root.hidden || TOUCH.matches ? this.transcript.root : field).focus();
  }

  private say(text: string) {
    this.remark = '';
    this.visitor.thread.say(text);
  }

  private async callPerson() {
    const { thread } = this.visitor;
    this.remark = '';
    this.focus();
    await thread.callPerson().catch((error) => {
      if (thread === this.visitor.thread)
        this.remark = statusOf(error) === 429 ? words.tooFast : words.failed;
    });
    this.show();
  }

  private signIn() {
    this.remark = '';
    signIn(this.signingIn, this.look.codes_to ?? 'email', this.api, this.visitor, () => {
      this.signingIn.replaceChildren();
      this.show();
      this.tools.signIn.focus();
    });
    this.show();
  }
}
