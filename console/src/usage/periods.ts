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
  const [hour, day, week, month, quarter] = PERIODS as [Period, Period, Period, Period, Period];
  // A long period of a busy workspace is slow to read, so none is read that cannot be the answer.
  const read = (period: Period) => readUsage(period, { by: 'model' });
  const runsIn = async (period: Period) => (await read(period)).summary.total.runs;
  const { summary, points } = await read(month);
  if (summary.total.runs === 0) return (await runsIn(quarter)) > 0 ? quarter : hour;
  const enough = 0.9 * summary.total.runs;
  if (points.slice(-week.steps).reduce((runs, { total }) => runs + total.runs, 0) < enough) return month;
  const [inHour, inDay] = await Promise.all([runsIn(hour), runsIn(day)]);
  return inHour >= enough ? hour : inDay >= enough ? day : week;
}

const clock = new Intl.DateTimeFormat('en-US', { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
const day = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' });

/** Days are UTC, as limits and budgets are. Hours and minutes are in the reader's zone. */
export const stepLabel = ({ step }: Period, start: string) =>
  (step === 'day' ? day : clock).format(new Date(start));
