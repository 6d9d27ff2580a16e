// The log's filters, from the URL to the API.
import type { Schemas } from '../api/client';
import type { Reason } from './outcomes';

const HOUR = 3_600_000;

export const FILTERS = [
  'agent',
  'version',
  'model',
  'state',
  'reason',
  'source',
  'subject',
  'warned',
  'last',
  'from',
  'to',
] as const;

export type Filters = Partial<Record<(typeof FILTERS)[number], string>>;

export const NO_FILTERS = Object.fromEntries([...FILTERS, 'cursor'].map((name) => [name, null]));

export const isFiltered = (filters: Filters) => FILTERS.some((name) => filters[name]);

export const SPANS = [
  { value: '1h', label: 'Last hour', ms: HOUR },
  { value: '24h', label: 'Last 24 hours', ms: 24 * HOUR },
  { value: '7d', label: 'Last 7 days', ms: 7 * 24 * HOUR },
  { value: '30d', label: 'Last 30 days', ms: 30 * 24 * HOUR },
];

/** A value that makes no sense goes through, so that the server says what is wrong with it. */
export function toQuery({
  agent,
  version,
  model,
  state,
  reason,
  source,
  subject,
  warned,
  last,
  from,
  to,
}: Filters) {
  const span = SPANS.find(({ value }) => value === last);
  return {
    agent,
    version: version ? Number(version) : undefined,
    model,
    state: state as Schemas['RunState'] | undefined,
    reason: reason as Reason | undefined,
    source,
    subject: subject?.trim() || undefined,
    warned: warned === 'true' || undefined,
    from: span ? new Date(Date.now() - span.ms).toISOString() : from,
    to,
  };
}
