// The messages on screen, and the quick replies under them.
import type { Line, Look } from './api';
import { button, element, setText, withLinks } from './dom';
import type { Outgoing, Thread } from './thread';
import { words } from './wording';

export const speaker = ({ role, name }: Pick<Line, 'role' | 'name'>) =>
  role === 'customer' ? words.you : role === 'staff' ? (name ?? words.staff) : words.agent;

function bubble({ role, name, text }: Pick<Line, 'role' | 'name' | 'text'>) {
  const said = element('p', { dir: 'auto' }, ...(role === 'customer' ? [text] : withLinks(text)));
  if (role === 'notice') return element('div', { class: 'line notice' }, said);
  const who = element('span', { class: role === 'staff' ? 'who' : 'unseen' }, speaker({ role, name }));
  return element('div', { class: `line ${role}` }, who, said);
}

export class Transcript {
  private readonly lines = element('div');
  private readonly outbox = element('div');
  private readonly draft = element('p', { dir: 'auto' });
  /** A screen reader hears the reply once, when it is whole. */
  private readonly drafting = element('div', { class: 'line agent', 'aria-busy': 'true' }, this.draft);
  private readonly typing = element(
    'div',
    { class: 'typing', role: 'img', 'aria-label': words.typing },
    ...[1, 2, 3].map(() => element('i')),
  );
  private readonly choices = element('div', { class: 'choices', role: 'group', 'aria-label': words.choices });
  // The panel announces new replies, so that the history is not read out at every load.
  readonly root = element('div', {
    class: 'log',
    role: 'log',
    'aria-live': 'off',
    'aria-label': words.messages,
    tabindex: '0',
  });

  private shown = { thread: undefined as Thread | undefined, outbox: '', choices: '' };
  private isAtEnd = true;

  constructor(
    private readonly look: Look,
    private readonly actions: { choose(text: string): void; retry(message: Outgoing): void },
  ) {
    if (look.opening) this.root.append(bubble({ role: 'agent', name: null, text: look.opening }));
    this.root.append(this.lines, this.outbox, this.drafting, this.typing, this.choices);
    this.root.addEventListener('scroll', () => {
      this.isAtEnd = this.root.scrollHeight - this.root.scrollTop - this.root.clientHeight < 40;
    });
    new ResizeObserver(() => this.keepAtEnd()).observe(this.root);
  }

  show(thread: Thread, mayWrite: boolean) {
    const { lines, outbox, draft, status } = thread;
    if (this.shown.thread !== thread) {
      this.shown = { thread, outbox: '', choices: '' };
      this.lines.replaceChildren();
      this.isAtEnd = true;
    }
    this.lines.append(...lines.slice(this.lines.childElementCount).map(bubble));
    if (this.differs('outbox', outbox)) {
      this.outbox.replaceChildren(...outbox.map((message) => this.outgoing(message)));
      this.isAtEnd ||= outbox.length > 0;
    }
    setText(this.draft, draft);
    this.drafting.hidden = !draft;
    this.typing.hidden = !status.is_typing || Boolean(draft);

    const isFresh = lines.length === 0 || status.state === 'closed';
    const offered = isFresh ? this.look.suggestions : (lines.at(-1)?.choices ?? []);
    const choices = mayWrite && outbox.length === 0 ? offered : [];
    if (this.differs('choices', choices)) {
      const choice = (text: string) => button({ dir: 'auto' }, text, () => this.actions.choose(text));
      this.choices.replaceChildren(...choices.map(choice));
      this.choices.hidden = choices.length === 0;
    }
    this.keepAtEnd();
  }

  /** Unless they have scrolled back to read. */
  private keepAtEnd() {
    if (this.isAtEnd) this.root.scrollTop = this.root.scrollHeight;
  }

  /** Buttons are made anew only when they must be, since that takes the focus from them. */
  private differs(part: 'outbox' | 'choices', value: unknown) {
    const before = this.shown[part];
    this.shown[part] = JSON.stringify(value);
    return before !== this.shown[part];
  }

  private outgoing(message: Outgoing) {
    const line = bubble({ role: 'customer', name: null, text: message.text });
    if (message.failure) {
      const retry = button({ class: 'link' }, words.retry, () => this.actions.retry(message));
      line.append(element('span', { class: 'fault', role: 'alert' }, words[message.failure], ' ', retry));
    }
    return line;
  }
}
