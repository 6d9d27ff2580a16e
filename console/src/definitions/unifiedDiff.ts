// Reads a unified diff into lines to show, and finds the words that changed within them.

export interface DiffLine {
  kind: 'same' | 'added' | 'removed' | 'gap';
  text: string;
  /** The part of `text` that differs from the line that it replaces, or is replaced by. */
  changed?: [from: number, to: number];
}

const KINDS: Record<string, DiffLine['kind']> = { ' ': 'same', '+': 'added', '-': 'removed', '@': 'gap' };

const words = ({ text }: DiffLine): string[] => text.match(/[\p{L}\p{N}]+|./gsu) ?? [];

function markChange(removed: DiffLine, added: DiffLine) {
  const [old, now] = [words(removed), words(added)];
  const most = Math.min(old.length, now.length);
  let head = 0;
  let tail = 0;
  while (head < most && old[head] === now[head]) head += 1;
  while (head + tail < most && old.at(-1 - tail) === now.at(-1 - tail)) tail += 1;
  const [before, after] = [old.slice(0, head).join(''), old.slice(old.length - tail).join('')];
  if ((before + after).trim().length < 3) return;
  for (const line of [removed, added]) line.changed = [before.length, line.text.length - after.length];
}

export function readDiff(diff: string): DiffLine[] {
  const rows = diff.split('\n');
  const firstHunk = rows.findIndex((row) => row.startsWith('@@'));
  const lines = rows.slice(firstHunk < 0 ? rows.length : firstHunk + 1).flatMap((row): DiffLine[] => {
    const kind = KINDS[row.charAt(0)];
    return kind ? [{ kind, text: kind === 'gap' ? '' : row.slice(1) }] : [];
  });

  // Removed lines pair off, in order, with the added ones that follow them.
  let unpaired: DiffLine[] = [];
  for (const line of lines) {
    if (line.kind === 'removed') unpaired.push(line);
    else if (line.kind !== 'added') unpaired = [];
    else {
      const removed = unpaired.shift();
      if (removed) markChange(removed, line);
    }
  }
  return lines;
}
