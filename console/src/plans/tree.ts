// A plan as a tree of tasks in time.
import { hasEnded } from '../logs/outcomes';
import { plural, sentence } from '../ui/format';
import {
  type Call,
  callsOf,
  type Plan,
  type PlannedRun,
  runIn,
  type Standing,
  standingOf,
  verbOf,
} from './calls';

export interface Task extends Standing {
  id: string;
  kind: 'agent' | 'model' | 'tool' | 'person';
  depth: number;
  name: string;
  note?: string;
  start: number;
  end: number;
  /** The run that it is, or is part of. */
  run: PlannedRun['run'];
  call?: Call;
}

const DONE: Standing = { label: 'Succeeded', color: 'green' };
const RUN_COLORS: Record<string, Standing['color']> = {
  succeeded: 'green',
  failed: 'red',
  waiting: 'yellow',
  running: 'blue',
};

const timeOf = ({ at }: { at: string }) => Date.parse(at);

function waitFor(call: Call, depth: number, open: number): Task[] {
  const { asked, answered, run } = call;
  if (!asked) return [];
  const unanswered: Standing = hasEnded(run) ? { label: 'No answer', color: 'gray' } : standingOf(call);
  return [
    {
      ...(answered
        ? { label: verbOf(answered), color: answered.approve === false ? 'yellow' : 'green' }
        : unanswered),
      id: `${call.id}.wait`,
      kind: 'person',
      depth,
      name: asked.question.kind === 'approval' ? `Approval of ${call.tool}` : 'Question',
      note: answered && `· ${answered.by}`,
      start: timeOf(asked),
      end: answered ? timeOf(answered) : Math.max(open, timeOf(asked)),
      run,
      call,
    },
  ];
}

function ofCall(plan: Plan, call: Call, depth: number, open: number): Task[] {
  const { id, run, tool, reply, asked, started, result } = call;
  const wait = waitFor(call, depth, open);
  const child = runIn(plan, started?.child?.run);
  if (child) return [...wait, ...ofRun(plan, child, depth, open)];
  if (asked && !started) return wait;
  // Results are logged together once the slowest is in, so each call's own time gives its end.
  const start = timeOf(started ?? result ?? reply);
  const end = result ? start + result.ms : started ? Math.max(open, start) : start;
  return [...wait, { ...standingOf(call), id, kind: 'tool', depth, name: tool, start, end, run, call }];
}

function ofRun(plan: Plan, planned: PlannedRun, depth: number, now: number): Task[] {
  const { run, events } = planned;
  const calls = callsOf(planned);
  const start = Math.min(Date.parse(run.created_at), ...events.slice(0, 1).map(timeOf));
  const open = hasEnded(run) ? Math.max(start, ...events.slice(-1).map(timeOf)) : now;
  const below: Task[] = [];
  let sent = start;
  for (const [place, event] of events.entries()) {
    if (event.type === 'request') sent = timeOf(event);
    if (event.type !== 'reply' && event.type !== 'error') continue;
    const made = calls.filter(({ reply }) => reply === event);
    const isUnusable = event.type === 'error' || events[place + 1]?.type === 'rejected';
    const outcome = made.length > 0 ? `chose ${plural(made.length, 'call')}` : 'answered';
    below.push(
      {
        ...(isUnusable ? { label: 'Failed', color: 'red' } : DONE),
        id: `${run.id}.event${place}`,
        kind: 'model',
        depth: depth + 1,
        name: 'Model',
        note: event.type === 'error' ? event.message : outcome,
        start: sent,
        end: timeOf(event),
        run,
      },
      ...made.flatMap((call) => ofCall(plan, call, depth + 1, open)),
    );
  }
  const end = Math.max(open, ...below.map((task) => task.end));
  const standing = { label: sentence(run.state), color: RUN_COLORS[run.state] ?? 'gray' };
  return [{ ...standing, id: run.id, kind: 'agent', depth, name: run.agent, start, end, run }, ...below];
}

/** Each task before those within it. What has not ended lasts until `now`. */
export const tasksOf = (plan: Plan, now: number) =>
  plan.runs.slice(0, 1).flatMap((root) => ofRun(plan, root, 0, now));

/** The longest that a time without work is drawn, as a share of the time with it. */
const LONGEST_PAUSE = 0.2;

/** Where a task's start or end lies, from 0 to 1. A wait of days would leave no room for the work. */
export function scaleOf(tasks: Task[]): (time: number) => number {
  const work = tasks.filter(({ kind }) => kind === 'model' || kind === 'tool');
  const times = [...new Set(tasks.flatMap(({ start, end }) => [start, end]))].sort((a, b) => a - b);
  const spans = times.map((to, place) => {
    const from = times[place - 1] ?? to;
    return { to, ms: to - from, isWork: work.some(({ start, end }) => start <= from && to <= end) };
  });
  const worked = spans.reduce((sum, { ms, isWork }) => sum + (isWork ? ms : 0), 0);
  const places = new Map<number, number>();
  let total = 0;
  for (const { to, ms, isWork } of spans) {
    total += isWork ? ms : Math.min(ms, LONGEST_PAUSE * worked || 1);
    places.set(to, total);
  }
  return (time) => (places.get(time) ?? 0) / (total || 1);
}
