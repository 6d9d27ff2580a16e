// A journey's parts in a line each.
import type { Problem } from '../api/client';
import type { Filter } from '../filters/draft';
import { OPERATORS } from '../filters/operators';
import { capitalize, formatValue, plural, sentence } from '../ui/format';
import type { JourneyBody, Step, StepOf, Trigger } from './journey';

export const UNITS = { m: 'minute', h: 'hour', d: 'day', w: 'week', mo: 'month' } as const;
export type Unit = keyof typeof UNITS;

/** `3d` as its count and unit. Other spellings, such as `1h 30m`, have none. */
export function readSpan(span: string): [count: number, unit: Unit] | undefined {
  const [, count, unit] = /^(\d+) ?(mo|[mhdw])$/.exec(span) ?? [];
  return unit ? [Number(count), unit as Unit] : undefined;
}

export function spanText(span: string): string {
  const read = readSpan(span);
  return read ? plural(read[0], UNITS[read[1]]) : span;
}

export function filterText(filter: Filter | null | undefined, nested = false): string {
  if (typeof filter !== 'object' || filter === null) return formatValue(filter);
  if ('not' in filter) return `not (${filterText(filter.not)})`;
  if ('field' in filter) {
    const { field, op, value } = filter;
    const listed = Array.isArray(value);
    const operator = OPERATORS.find((other) => other.op === op && (other.takes === 'list') === listed);
    return `${field.replace(/^context\./, '')} ${operator?.label ?? op} ${[value].flat().map(formatValue).join(', ')}`.trim();
  }
  const parts = ['all' in filter ? filter.all : filter.any].flat().map((part) => filterText(part, true));
  const joined = parts.join('all' in filter ? ' and ' : ' or ');
  return nested ? `(${joined})` : joined;
}

export const TRIGGERS: Record<Trigger['type'], string> = {
  event: 'When they do something',
  segment: 'When they join a segment',
  schedule: 'On a schedule',
  api: 'Through the API',
};

const WALL_TIME = new Intl.DateTimeFormat('en-US', {
  dateStyle: 'medium',
  timeStyle: 'short',
  timeZone: 'UTC',
});

/** It has no zone, so it is shown as it is written. */
function wallTimeText(at: string): string {
  const time = Date.parse(`${at}Z`);
  return Number.isNaN(time) ? formatValue(at) : WALL_TIME.format(time);
}

export function triggerText(trigger: Trigger): string {
  switch (trigger.type) {
    case 'event':
      return trigger.event ? `On ${trigger.event}` : 'Choose an event';
    case 'segment':
      return trigger.segment ? `On joining ${trigger.segment}` : 'Choose a segment';
    case 'schedule': {
      if (trigger.at == null) return 'Once, at the launch';
      const start = `${wallTimeText(trigger.at)}${trigger.local_time ? ', local time' : ''}`;
      return trigger.every ? `Every ${trigger.every}, from ${start}` : `Once, on ${start}`;
    }
    default:
      return 'When your code calls the API';
  }
}

function delayText({ for: span, until, weekday, at }: StepOf<'delay'>): string {
  const first = span ? spanText(span) : until && `until ${until}`;
  const clock = [weekday && capitalize(formatValue(weekday)), at].filter(Boolean).join(' at ');
  return `Wait ${[first, clock && `until ${clock}`].filter(Boolean).join(', then ')}`;
}

/** `Hi {{ ${first_name} | default: 'there' }}` as `Hi [first_name]`. */
const withoutLiquid = (text: string) =>
  text
    .slice(0, 500)
    .replace(/{%.*?%}|<[^<>]*>/gs, ' ')
    .replace(/{{(.*?)}}/gs, (_, value: string) => `[${value.split('|')[0]?.match(/\w+/g)?.at(-1) ?? ''}]`)
    .trim();

export function stepText(step: Step): string {
  switch (step.type) {
    case 'message':
      return withoutLiquid(formatValue(step.subject || step.body)) || 'Nothing is written yet';
    case 'agent':
      return step.agent ? `Ask ${step.agent} for context.${step.save_as}` : 'Choose an agent';
    case 'delay':
      return delayText(step);
    case 'decision':
      return step.if ? `If ${filterText(step.if)}` : 'Set a condition';
    case 'audience_paths':
      if (step.paths.length === 1)
        return step.paths[0]?.if ? `If ${filterText(step.paths[0].if)}` : 'Set a condition';
      return `The first of ${plural(step.paths.length, 'group')} that fits`;
    case 'action_paths':
      return `Wait up to ${spanText(step.window ?? '1d')} for ${step.paths.map(({ event }) => event).join(' or ')}`;
    case 'experiment':
      if (step.winner) return `Everyone takes ${step.winner}`;
      return `${plural(step.paths.length, 'path')}, ${step.control ? `and ${step.control}% held out as a control` : 'with no control group'}`;
    case 'context':
      return `Set ${Object.keys(step.set ?? {}).join(', ') || 'nothing yet'}`;
    case 'profile_update': {
      const names = [Object.keys({ ...step.set, ...step.increment }), step.remove ?? []].flat();
      return `Change ${names.join(', ') || 'nothing yet'}`;
    }
  }
}

/** What came of a step, as the graph's labels have it. */
export function outcomeText(outcome: string, step?: Step): string {
  if (outcome === 'then' && !(step && 'paths' in step)) return 'Yes';
  if (outcome === 'control') return 'Control group';
  if (outcome === 'exited') return 'Left';
  if (outcome === 'else') return step && step.type !== 'decision' ? 'Everyone else' : 'No';
  return step && 'paths' in step && step.paths.some(({ name }) => name === outcome)
    ? outcome
    : sentence(outcome);
}

/** `steps › 2 › body` as `Say sorry › body`. */
export function byStepName(problems: Problem[], body: JourneyBody): Problem[] {
  return problems.map(({ path, message }) => {
    const step = path[0] === 'steps' ? body.steps?.[Number(path[1])]?.id : undefined;
    return { message, path: step ? [sentence(String(step)), ...path.slice(2)] : path };
  });
}

const HUNDREDTHS = new Intl.NumberFormat('en-US', { minimumFractionDigits: 2, maximumFractionDigits: 2 });

/** It has no sign, since the workspace names no currency of its own. */
export const formatRevenue = (amount: number) => HUNDREDTHS.format(amount);
