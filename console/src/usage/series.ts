// What each chart draws of a report.
import type { Schemas } from '../api/client';
import type { Report, Tally } from './periods';

export interface Series {
  label: string;
  color: string;
  read: (point: Schemas['UsagePeriod']) => number | null;
}

// No green or red, which mean success and failure.
const GROUP_COLORS = ['accent.5', 'cyan.5', 'orange.4', 'pink.4', 'blue.3'];
const OTHERS_COLOR = 'gray.5';

export interface Group {
  name: string;
  color: string;
  tally: Tally;
}

/** The agents or models, busiest first. */
export function groupsOf(report: Report): Group[] {
  return Object.entries(report.summary.groups)
    .sort(([, a], [, b]) => b.runs - a.runs)
    .map(([name, tally], rank) => ({ name, tally, color: GROUP_COLORS[rank] ?? OTHERS_COLOR }));
}

/** A series for each of the busiest groups, and one for the rest. */
export function byGroup(groups: Group[], measure: 'runs' | 'credits' | 'cost'): Series[] {
  const sum = (members: Group[]) => (point: Schemas['UsagePeriod']) =>
    members.reduce((total, { name }) => total + (point.groups[name]?.[measure] ?? 0), 0);
  const rest = groups.slice(GROUP_COLORS.length);
  return [
    ...groups
      .slice(0, GROUP_COLORS.length)
      .map((group) => ({ label: group.name, color: group.color, read: sum([group]) })),
    ...(rest.length > 0 ? [{ label: `${rest.length} more`, color: OTHERS_COLOR, read: sum(rest) }] : []),
  ];
}

export const OUTCOMES: Series[] = [
  { label: 'Succeeded', color: 'green.5', read: ({ total }) => total.outcomes.succeeded ?? 0 },
  { label: 'Reused', color: 'green.3', read: ({ total }) => total.outcomes.reused ?? 0 },
  { label: 'Failed', color: 'red.5', read: ({ total }) => total.failed },
];

export const LATENCY: Series[] = [
  { label: 'Typical (median)', color: 'accent.5', read: ({ total }) => total.latency_ms?.p50 ?? null },
  { label: 'Slow (95th percentile)', color: 'gray.5', read: ({ total }) => total.latency_ms?.p95 ?? null },
];

export const TOKENS: Series[] = [
  { label: 'In', color: 'accent.5', read: ({ total }) => total.input_tokens },
  { label: 'Out', color: 'accent.3', read: ({ total }) => total.output_tokens },
];
