// Where the visitor writes.
import { element, icon } from './dom';
import { words } from './wording';

export function composer(say: (text: string) => void) {
  const field = element('textarea', {
    rows: '1',
    maxlength: '4000',
    dir: 'auto',
    enterkeyhint: 'send',
    placeholder: words.placeholder,
    'aria-label': words.message,
  });
  const send = element('button', { class: 'send', 'aria-label': words.send }, icon('send'));
  const root = element('form', { class: 'composer' }, field, send);

  const fit = () => {
    field.style.height = '';
    if (field.value) field.style.height = `${field.scrollHeight + 2}px`;
  };
  const write = (text: string) => {
    field.value = text;
    fit();
  };
  field.addEventListener('input', fit);
  field.addEventListener('keydown', (event) => {
    // Enter also picks a word in an input method, which Safari tells only by this code.
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    root.requestSubmit();
  });
  root.addEventListener('submit', (event) => {
    event.preventDefault();
    const text = field.value.trim();
    write('');
    field.focus();
    if (text) say(text);
  });
  return { root, field, write };
}
