// A field as its form holds it.
import { ApiError, type Problem } from '../../api/client';
import { type Catalog, type Field, type FieldSpec, own } from '../catalog';
import type { Offer } from './fields';

/** The parts that the form shows one by one are always there. */
export interface Draft extends FieldSpec {
  inputs: Record<string, string>;
  required: string[];
  outputs: Record<string, string>;
}

/** Only some rows are wanted, but which is not yet said. It must not pass for every row. */
export const BLANK_FILTER = '';

/** What each section of the form gets. */
export interface DraftForm {
  catalog: Catalog;
  offer: Offer;
  draft: Draft;
  saved: Field | undefined;
  problems: Problem[];
  onChange: (changes: Partial<Draft>) => void;
}

/** The columns that a field can read: all but those that it fills. */
export function readableColumns({ columns }: Catalog, saved: Field | undefined) {
  return columns.filter(({ name }) => !saved?.columns.includes(name));
}

/** An output without a column is left out. */
export function wanted(outputs: Draft['outputs']): Draft['outputs'] {
  return Object.fromEntries(Object.entries(outputs).filter(([, column]) => column.trim() !== ''));
}

/** The saved field, as far as it suits this agent, and the server's guesses for the rest. */
export function firstDraft(agent: string, offer: Offer, saved: FieldSpec | undefined): Draft {
  const named = offer.inputs.flatMap(({ name, column }) => {
    const source = saved?.agent === agent && saved.inputs ? own(saved.inputs, name) : column;
    return source ? [[name, source] as const] : [];
  });
  const inputs = { ...(offer.takes_any_input && saved?.inputs), ...Object.fromEntries(named) };
  const outputs = offer.outputs.map(
    ({ name, column }) =>
      [name, own(saved?.outputs, name) ?? (saved?.agent === agent ? '' : column)] as const,
  );
  return {
    ...saved,
    agent,
    inputs,
    required: saved?.required?.filter((name) => own(inputs, name)) ?? [],
    outputs: wanted(Object.fromEntries(outputs)),
  };
}

/** What the person has yet to choose before the draft can be priced. */
export function whatIsLacking(draft: Draft, offer: Offer): string | undefined {
  const input = offer.inputs.find(({ name, required }) => required && !own(draft.inputs, name));
  if (input) return `Choose a column for the input “${input.name}”.`;
  // Given no inputs or no outputs, the server would choose them itself.
  if ((offer.takes_any_input || offer.inputs.length > 0) && Object.keys(draft.inputs).length === 0) {
    return 'Choose the columns that the agent reads.';
  }
  if (draft.where === BLANK_FILTER) return 'Say which rows to fill.';
  return Object.keys(draft.outputs).length === 0 ? 'Name a column for the answer.' : undefined;
}

/** The server places a fault in the catalog's definition. This field's own are placed in its form. */
export function withinField(error: Error | null, field: string): Error | null {
  if (!(error instanceof ApiError)) return error;
  const problems = error.problems.map(({ path, ...problem }) => ({
    ...problem,
    path: path[0] === 'fields' ? path.slice(path[1] === field ? 2 : 1) : path,
  }));
  return new ApiError(error.message, error.status, error.code, problems);
}
