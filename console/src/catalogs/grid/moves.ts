// What keys and clicks mean in the grid.
import type { KeyboardEvent, MouseEvent } from 'react';

export interface Place {
  row: number;
  column: number;
}

/** The header can be selected too, to reach a column's menu. */
export const HEADER_ROW = -1;

export function clampPlace({ row, column }: Place, last: Place): Place {
  return {
    row: Math.max(HEADER_ROW, Math.min(row, last.row)),
    column: Math.max(0, Math.min(column, last.column)),
  };
}

/** Undefined for a key that moves nothing. The place may be out of bounds. */
export function moved(event: KeyboardEvent, { row, column }: Place, pageRows: number): Place | undefined {
  const far = event.ctrlKey || event.metaKey;
  const moves: Record<string, Place> = {
    ArrowUp: { row: far ? 0 : row - 1, column },
    ArrowDown: { row: far ? Infinity : row + 1, column },
    ArrowLeft: { row, column: far ? 0 : column - 1 },
    ArrowRight: { row, column: far ? Infinity : column + 1 },
    PageUp: { row: Math.max(0, row - pageRows), column },
    PageDown: { row: row + pageRows, column },
    Home: { row: far ? 0 : row, column: 0 },
    End: { row: far ? Infinity : row, column: Infinity },
  };
  return event.altKey ? undefined : moves[event.key];
}

/** What a key starts an edit with, if it starts one. `/` belongs to the search box. */
export function typedText({ key, ctrlKey, metaKey }: KeyboardEvent): string | undefined {
  if (key === 'Backspace' || key === 'Delete') return '';
  return key.length === 1 && key !== '/' && !ctrlKey && !metaKey ? key : undefined;
}

/** The cell under the pointer. A row's number has no column, and an open menu is nowhere in the grid. */
export function placeOf(event: MouseEvent): { row: number; column?: number } | undefined {
  const target = event.target as Element;
  const row = target.closest<HTMLElement>('[data-row]')?.dataset.row;
  const column = target.closest<HTMLElement>('[data-column]')?.dataset.column;
  if (column) return { row: Number(row), column: Number(column) };
  return target.closest('[role=rowheader]') ? { row: Number(row) } : undefined;
}
