// Signing in by a one-time code: first the address, then the code.
import { type Api, statusOf } from './api';
import { button, element } from './dom';
import type { Visitor } from './visitor';
import { fill, words } from './wording';

const FIELDS = {
  email: { type: 'email', autocomplete: 'email' },
  phone: { type: 'tel', autocomplete: 'tel' },
  code: { inputmode: 'numeric', autocomplete: 'one-time-code' },
};

const FAULTS: Record<number, keyof typeof words> = { 401: 'wrongCode', 422: 'badAddress', 429: 'tooFast' };

function step(
  kind: keyof typeof FIELDS,
  hint: string,
  act: (typed: string) => Promise<void>,
  back: () => void,
) {
  const input = element('input', { ...FIELDS[kind], required: '', 'aria-describedby': 'hint' });
  const fault = element('p', { class: 'fault', role: 'alert' });
  const submit = element('button', { class: 'primary' }, kind === 'code' ? words.signIn : words.sendCode);
  const form = element(
    'form',
    { class: 'sign-in' },
    element('p', { id: 'hint' }, hint),
    element('label', {}, words[kind], input),
    fault,
    element('div', {}, submit, button({ class: 'link' }, words.back, back)),
  );
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (form.ariaBusy === 'true') return;
    form.ariaBusy = 'true';
    fault.textContent = '';
    try {
      await act(input.value.trim());
    } catch (error) {
      fault.textContent = words[FAULTS[statusOf(error) ?? 0] ?? 'failed'];
      input.select();
    }
    form.ariaBusy = 'false';
  });
  return form;
}

/** Fills `place` until the visitor has signed in, or goes back. */
export function signIn(place: Element, by: 'email' | 'phone', api: Api, visitor: Visitor, back: () => void) {
  const show = (form: HTMLFormElement) => {
    place.replaceChildren(form);
    form.querySelector('input')?.focus();
  };
  const first = step(
    by,
    '',
    async (address) => {
      const challenge = await api.askForCode(address);
      const enter = (code: string) => visitor.signIn(challenge, code);
      if (first.isConnected) show(step('code', fill(words.codeSent, address), enter, () => show(first)));
    },
    back,
  );
  show(first);
}
