// A definition's name goes into addresses and templates as it is.

export function nameError(name: string): string | null {
  if (!name) return 'Give it a name.';
  if (name.length > 250) return 'A name has at most 250 characters.';
  if (!/^[A-Za-z0-9]/.test(name)) return 'Start with a letter or a digit.';
  return /^[\w.-]+$/.test(name) ? null : 'Use only letters, digits, hyphens, underscores and dots.';
}

/** "Café menu" as `cafe-menu`. It can be applied at each keystroke. */
export function toName(words: string): string {
  return words
    .normalize('NFD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^\w.]+/g, '-')
    .replace(/^[^a-z0-9]+/, '');
}

/** The name itself, or with the first number that makes it free. */
export function freeName(name: string, taken: string[]): string {
  let free = name;
  for (let number = 2; taken.includes(free); number += 1) free = `${name}-${number}`;
  return free;
}
