// What each state of a cell is called, and what it means.
import type { Schemas } from '../../api/client';
import { isReason, REASONS as RUN_REASONS } from '../../logs/outcomes';
import { sentence } from '../../ui/format';
import type { Column } from '../catalog';

export type CellState = Schemas['CellState'];
export type Cell = Schemas['ItemCell'];

/** In the order in which they are counted off. */
export const CELL_STATES: Record<CellState, { label: string; color: string }> = {
  filled: { label: 'Filled', color: 'accent' },
  edited: { label: 'Edited', color: 'blue' },
  outdated: { label: 'Outdated', color: 'yellow' },
  failed: { label: 'Failed', color: 'red' },
  queued: { label: 'Queued', color: 'gray' },
  waiting: { label: 'Waiting', color: 'gray' },
  skipped: { label: 'Skipped', color: 'gray' },
  empty: { label: 'Empty', color: 'gray' },
};

export function isCellState(text: string | undefined): text is CellState {
  return text !== undefined && Object.hasOwn(CELL_STATES, text);
}

const REASONS: Record<string, string> = {
  filtered: 'The field’s filter leaves this row out.',
  missing_input: 'A required input is blank. The cell is filled once it has a value.',
  has_value: 'The file already has a value here.',
  input_unfilled: 'It reads a cell that another agent did not fill.',
  cancelled: 'The fill was cancelled before it reached this row.',
  blank_answer: 'The agent’s answer was blank.',
  agent_changed: 'The agent or the field has changed since this was written.',
  inputs_changed: 'The row’s inputs have changed since this was written.',
};

const MEANINGS: Record<CellState, string> = {
  filled: 'Written by the agent.',
  edited: 'The agent leaves it alone until you hand it back.',
  outdated: 'A new run may answer differently.',
  failed: 'The run gave no answer.',
  queued: 'The agent will get to it shortly.',
  waiting: 'It reads a cell that another agent has yet to fill.',
  skipped: 'The agent was not asked.',
  empty: 'The agent has not been asked.',
};

export function explain({ state, reason }: Cell, column: Column): string {
  if (state === 'edited' && !column.field) return 'Imports leave it alone until you hand it back.';
  if (!reason) return MEANINGS[state];
  return REASONS[reason] ?? (isReason(reason) ? RUN_REASONS[reason].meaning : `${sentence(reason)}.`);
}

const SHORT_REASONS: Record<string, string> = {
  filtered: 'Left out',
  missing_input: 'Missing input',
  input_unfilled: 'Missing input',
  cancelled: 'Cancelled',
};

/** What stands in a cell that has no value. */
export function shortly({ state, reason }: Cell): string {
  if (state === 'failed' && reason && isReason(reason)) return RUN_REASONS[reason].label;
  return SHORT_REASONS[reason ?? ''] ?? CELL_STATES[state].label;
}
