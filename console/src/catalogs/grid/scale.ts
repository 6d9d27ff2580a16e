// Browsers cap an element's height at a few million pixels, far below that of a million rows.
// So a long list scrolls in a shorter element, whose scroll position stands for an offset in the list.

const TALLEST = 4_000_000;
/** So much of either end is not scaled, so that the wheel runs evenly into the first and last rows. */
const TRUE_END = 20_000;

export const elementHeight = (listHeight: number) => Math.min(listHeight, TALLEST);

/** Maps a position from 0..`from` to 0..`to`. With the two swapped, it maps back. */
export function rescale(position: number, from: number, to: number): number {
  if (from === to || position <= TRUE_END) return position;
  if (position >= from - TRUE_END) return to - (from - position);
  return Math.round(TRUE_END + ((position - TRUE_END) * (to - 2 * TRUE_END)) / (from - 2 * TRUE_END));
}
