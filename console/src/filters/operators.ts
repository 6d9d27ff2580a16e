// The filter language's operators, in the builder's words, and which kinds of field offer each.
import type { Schemas } from '../api/client';

export type FieldKind = 'string' | 'number' | 'boolean' | 'time' | 'json';

export interface FilterField {
  name: string;
  kind: FieldKind;
  /** What the builder calls it, and the heading that it lists it under. */
  label?: string;
  group?: string;
  /** Tells it from the fields just beside it that have the same label. */
  variant?: string;
  /** The labels of the only operators to offer, and the only values. */
  operators?: string[];
  choices?: string[];
}

/** In a portal, a click on an option would count as a click outside the popover that holds the builder. */
export const IN_PLACE = { withinPortal: false, floatingStrategy: 'fixed', position: 'bottom-start' } as const;
export const WIDE_LIST = { ...IN_PLACE, width: 220 };

export interface Operator {
  op: Schemas['FilterOp'];
  /** No two are the same. */
  label: string;
  takes: 'nothing' | 'value' | 'list';
  kinds: FieldKind[];
  example?: string;
}

const TEXT: FieldKind[] = ['string', 'json'];
const LISTED: FieldKind[] = [...TEXT, 'number'];
const EVERY: FieldKind[] = [...LISTED, 'boolean', 'time'];
const MOMENT = '2024-01-31, or 7 days ago';

export const IS: Operator = { op: 'equals', label: 'is', takes: 'value', kinds: EVERY };

export const OPERATORS: Operator[] = [
  { op: 'contains', label: 'contains', takes: 'value', kinds: TEXT },
  { op: 'not_contains', label: 'does not contain', takes: 'value', kinds: TEXT },
  IS,
  { op: 'not_equals', label: 'is not', takes: 'value', kinds: EVERY },
  { op: 'greater_than', label: 'is more than', takes: 'value', kinds: ['number'] },
  { op: 'at_least', label: 'is at least', takes: 'value', kinds: ['number'] },
  { op: 'less_than', label: 'is less than', takes: 'value', kinds: ['number'] },
  { op: 'at_most', label: 'is at most', takes: 'value', kinds: ['number'] },
  { op: 'before', label: 'is before', takes: 'value', kinds: ['time'], example: MOMENT },
  { op: 'after', label: 'is after', takes: 'value', kinds: ['time'], example: MOMENT },
  { op: 'within_last', label: 'is in the last', takes: 'value', kinds: ['time'], example: '30 days' },
  { op: 'within_next', label: 'is in the next', takes: 'value', kinds: ['time'], example: '2 hours' },
  { op: 'anniversary', label: 'has its anniversary', takes: 'value', kinds: ['time'], example: 'today' },
  { op: 'is_blank', label: 'is blank', takes: 'nothing', kinds: EVERY },
  { op: 'is_not_blank', label: 'is not blank', takes: 'nothing', kinds: EVERY },
  { op: 'in', label: 'is any of', takes: 'list', kinds: LISTED },
  { op: 'not_in', label: 'is none of', takes: 'list', kinds: LISTED },
  { op: 'contains', label: 'contains any of', takes: 'list', kinds: TEXT },
  { op: 'contains_all', label: 'contains all of', takes: 'list', kinds: TEXT },
  { op: 'not_contains', label: 'contains none of', takes: 'list', kinds: TEXT },
  { op: 'starts_with', label: 'starts with', takes: 'value', kinds: TEXT },
  { op: 'not_starts_with', label: 'does not start with', takes: 'value', kinds: TEXT },
  { op: 'ends_with', label: 'ends with', takes: 'value', kinds: TEXT },
  { op: 'not_ends_with', label: 'does not end with', takes: 'value', kinds: TEXT },
  { op: 'matches', label: 'matches pattern', takes: 'value', kinds: TEXT, example: '^AB-\\d+$' },
  { op: 'not_matches', label: 'does not match', takes: 'value', kinds: TEXT, example: '^AB-\\d+$' },
];

export function operatorsFor(field?: FilterField): Operator[] {
  const { kind = 'string', operators } = field ?? {};
  return OPERATORS.filter(({ kinds, label }) => operators?.includes(label) ?? kinds.includes(kind));
}
