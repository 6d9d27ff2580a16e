// The periods that usage is shown for, and reading one.
import { api, type Schemas, unwrap } from '../api/client';

const STEP_MS = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

export interface Period {
  value: string;
  label: string;
  step: Schemas['UsageStep'];
  steps: number;
}

export const PERIODS: Period[] = [
  { value: '1h', label: '1 hour', step: 'minute', steps: 60 },
  { value: '24h', label: '24 hours', step: 'hour', steps: 24 },
  { value: '7d', label: '7 days', step: 'day', steps: 7 },
  { value: '30d', label: '30 days', step: 'day', steps: 30 },
  { value: '90d', label: '90 days', step: 'day', steps: 90 },
];

export type Report = Schemas['UsageReport'];
export type Tally = Schemas['Tally'];
export type Grouping = Schemas['UsageGrouping'];

export function readUsage(
  { step, steps }: Period,
  view: { by?: Grouping; agent?: string; model?: string } = {},
) {
  const from = new Date(Date.now() - (steps - 1) * STEP_MS[step]).toISOString();
  return unwrap(api.GET('/usage', { params: { query: { from, step, ...view } } }));
}

/** The shortest period with nearly all of the last 30 days' runs, so that a young workspace has more than one bar. */
export async function fittingPeriod(): Promise<Period> {
  const runs = await Promise.all(PERIODS.map(async (period) => (await readUsage(period)).summary.total.runs));
  const [month = 0, quarter = 0] = runs.slice(-2);
  return PERIODS[runs.findIndex((count) => count >= 0.9 * (month || quarter))] as Period;
}

const clock = new Intl.DateTimeFormat('en-US', { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
const day = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' });

/** Days are UTC, as limits and budgets are. Hours and minutes are in the reader's zone. */
export const stepLabel = ({ step }: Period, start: string) =>
  (step === 'day' ? day : clock).format(new Date(start));
