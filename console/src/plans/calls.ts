// A run's tool calls, each put together from the events that speak of it.
import type { Schemas } from '../api/client';
import { formatValue } from '../ui/format';
import { isRecord } from '../ui/values';

export type Plan = Schemas['RunPlan'];
export type PlannedRun = Plan['runs'][number];
export type RunEvent = Schemas['RunEvent'];
/** The same, but that only a run's first request has its text. */
export type PlanEvent = Schemas['PlanEvent'];
export type EventOf<Type> = Extract<RunEvent, { type: Type }>;

export interface Call {
  /** Its own in the plan. */
  id: string;
  run: Schemas['Run'];
  tool: string;
  arguments: unknown;
  /** The one that made it. */
  reply: EventOf<'reply'>;
  asked?: EventOf<'asked'>;
  answered?: EventOf<'answered'>;
  started?: EventOf<'tool_started'>;
  result?: EventOf<'tool_result'>;
}

export function callsOf({ run, events }: PlannedRun): Call[] {
  const all: Call[] = [];
  let step: Call[] = [];
  const note = (place: number, part: Partial<Call>) => Object.assign(step[place] ?? {}, part);
  for (const event of events) {
    if (event.type === 'reply') {
      step = (event.tool_calls ?? []).map(({ name, arguments: given }, place) => ({
        id: `${run.id}.${all.length + place + 1}`,
        run,
        tool: name,
        arguments: given,
        reply: event,
      }));
      all.push(...step);
    } else if (event.type === 'asked') note(event.question.call, { asked: event });
    else if (event.type === 'answered') note(event.call, { answered: event });
    else if (event.type === 'tool_started') note(event.call, { started: event });
    else if (event.type === 'tool_result') note(event.call, { result: event });
  }
  return all;
}

export const allCalls = ({ runs }: Plan) =>
  runs.flatMap(callsOf).sort((a, b) => Date.parse(a.reply.at) - Date.parse(b.reply.at));

export const runIn = (plan: Plan | undefined, id: string | undefined) =>
  plan?.runs.find(({ run }) => run.id === id);

export interface Standing {
  label: string;
  color: 'gray' | 'green' | 'yellow' | 'red' | 'blue';
}

export const OUTCOMES: Record<EventOf<'tool_result'>['outcome'], Standing> = {
  succeeded: { label: 'Succeeded', color: 'green' },
  failed: { label: 'Failed', color: 'red' },
  refused: { label: 'Not allowed', color: 'red' },
  rejected: { label: 'Rejected', color: 'yellow' },
  unattended: { label: 'Nobody to ask', color: 'yellow' },
  rehearsed: { label: 'Skipped in a test', color: 'gray' },
  unknown: { label: 'Effect unknown', color: 'red' },
};

export function standingOf({ run, started, result }: Call): Standing {
  if (result) return OUTCOMES[result.outcome];
  if (run.state === 'waiting') return { label: 'Waiting', color: 'yellow' };
  if (run.state === 'running' || run.state === 'queued') return { label: 'Running', color: 'blue' };
  return { label: started ? 'Cut off' : 'Not made', color: 'gray' };
}

/** A model's words, then its calls, one a line. */
export const withCalls = (text: string, calls: Schemas['ToolCall'][] = []) =>
  [text, ...calls.map((call) => `${call.name} ${formatValue(call.arguments)}`)].filter(Boolean).join('\n');

/** What a person did about a question or a request for approval. */
export const verbOf = ({ approve }: EventOf<'answered'>) =>
  approve == null ? 'Answered' : approve ? 'Approved' : 'Rejected';

/** Null unless the text is JSON. A result that was cut is not. */
function jsonIn(text: string): object | null {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' ? value : null;
  } catch {
    return null;
  }
}

export type Citation = Schemas['KnowledgeResult'];

const isCitation = (hit: unknown): hit is Citation =>
  isRecord(hit) &&
  ['source', 'id', 'title'].every((key) => typeof hit[key] === 'string') &&
  typeof hit.score === 'number' &&
  isRecord(hit.fields);

/** What a knowledge search found. Any other result has none. */
export function citationsIn(result: string): Citation[] {
  const value = jsonIn(result);
  return isRecord(value) && Array.isArray(value.results) ? value.results.filter(isCitation) : [];
}
