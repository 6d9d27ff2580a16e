// What checking a journey finds, in plain words.
import {
  IconAlertTriangle,
  IconCircleCheck,
  IconCircleMinus,
  IconCircleX,
  IconHelpCircle,
  IconSignature,
  type TablerIcon,
} from '@tabler/icons-react';

import type { Schemas } from '../api/client';
import { ENTRY } from '../journeys/journey';
import { plural } from '../ui/format';

export type Report = Schemas['StandardReport'];
export type Result = Schemas['StandardResult'];
export type Status = Result['status'];
export type Counts = Report['counts'];

interface Look {
  label: string;
  color: string;
  icon: TablerIcon;
}

export const STATUSES: Record<Status, Look> = {
  fail: { label: 'Fail', color: 'red', icon: IconCircleX },
  warning: { label: 'Warning', color: 'yellow', icon: IconAlertTriangle },
  ignored: { label: 'Ignored', color: 'gray', icon: IconSignature },
  pass: { label: 'Pass', color: 'green', icon: IconCircleCheck },
  not_applicable: { label: 'Not applicable', color: 'gray', icon: IconCircleMinus },
};

export const UNJUDGED: Look = { label: 'Not judged', color: 'blue', icon: IconHelpCircle };

export const needsAttention = ({ status }: Result) => status === 'fail' || status === 'warning';

export const lookOf = (result: Result) =>
  result.unjudged && needsAttention(result) ? UNJUDGED : STATUSES[result.status];

/** What is known to be wrong. A rule that waits for a model is not, and would mark every step as one types. */
export const faultsOf = (report: Report | undefined) =>
  report?.results.filter((result) => needsAttention(result) && !result.unjudged) ?? [];

/** Those about the whole journey stand at its entry. */
export const atStep = (results: Result[], id: string) => results.filter(({ step }) => (step ?? ENTRY) === id);

export function countsOf(results: Result[]): Pick<Counts, 'fail' | 'warning'> {
  const count = (wanted: Status) => results.filter(({ status }) => status === wanted).length;
  return { fail: count('fail'), warning: count('warning') };
}

/** "2 failures, 1 warning", or nothing. */
export function faultsText({ fail, warning }: Pick<Counts, 'fail' | 'warning'>): string {
  return [fail && plural(fail, 'failure'), warning && plural(warning, 'warning')].filter(Boolean).join(', ');
}

export const worstOf = ({ fail, warning }: Pick<Counts, 'fail' | 'warning'>) =>
  STATUSES[fail ? 'fail' : warning ? 'warning' : 'pass'];
