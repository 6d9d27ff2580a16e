// Each type of step: how it is offered, and what a new one holds.
import {
  IconArrowsSplit,
  IconArrowsSplit2,
  IconClock,
  IconFlask,
  IconHandClick,
  IconSend,
  IconSparkles,
  IconUserEdit,
  IconVariable,
  type TablerIcon,
} from '@tabler/icons-react';

import { isRecord } from '../ui/values';
import { END, type JourneyBody, type Step, type StepOf, type StepType, type Trigger } from './journey';

interface Offer<Type extends StepType> {
  label: string;
  purpose: string;
  icon: TablerIcon;
  color: string;
  blank: Omit<StepOf<Type>, 'id' | 'type'>;
}

export const STEP_TYPES: { [Type in StepType]: Offer<Type> } = {
  message: {
    label: 'Message',
    purpose: 'Send an email, text, push or webhook',
    icon: IconSend,
    color: 'green',
    blank: { channel: '', body: '' },
  },
  agent: {
    label: 'Agent',
    purpose: 'Have an agent write or decide',
    icon: IconSparkles,
    color: 'accent',
    blank: { agent: '', save_as: 'answer' },
  },
  delay: {
    label: 'Delay',
    purpose: 'Wait a while, or until a time',
    icon: IconClock,
    color: 'yellow',
    blank: { for: '1d' },
  },
  decision: {
    label: 'Decision',
    purpose: 'Split by a yes or no question',
    icon: IconArrowsSplit,
    color: 'blue',
    blank: {},
  },
  audience_paths: {
    label: 'Audience paths',
    purpose: 'Split by who people are',
    icon: IconArrowsSplit2,
    color: 'blue',
    blank: { paths: [{ name: 'Group 1' }] },
  },
  action_paths: {
    label: 'Action paths',
    purpose: 'Wait, and split by what people do',
    icon: IconHandClick,
    color: 'blue',
    blank: { window: '1d', paths: [{ name: 'Bought', event: 'purchase' }] },
  },
  experiment: {
    label: 'Experiment',
    purpose: 'Split at random, and see what works',
    icon: IconFlask,
    color: 'blue',
    blank: {
      paths: [
        { name: 'A', share: 45 },
        { name: 'B', share: 45 },
      ],
      control: 10,
    },
  },
  context: {
    label: 'Context',
    purpose: 'Work out values for later steps',
    icon: IconVariable,
    color: 'gray',
    blank: { set: {} },
  },
  profile_update: {
    label: 'Profile update',
    purpose: "Change the person's attributes",
    icon: IconUserEdit,
    color: 'gray',
    blank: {},
  },
};

export function newStep(type: StepType, taken: string[]): Step {
  let id: string = type;
  for (let number = 2; taken.includes(id); number += 1) id = `${type}_${number}`;
  return { id, type, ...STEP_TYPES[type].blank } as Step;
}

const DAY_MS = 86_400_000;

export function newTrigger(type: Trigger['type']): Trigger {
  if (type === 'event') return { type, event: '' };
  if (type === 'segment') return { type, segment: '' };
  if (type === 'api') return { type };
  return { type, at: `${new Date(Date.now() + DAY_MS).toISOString().slice(0, 10)}T09:00` };
}

const isText = (value: unknown) => typeof value === 'string';
const isListOf = (value: unknown, fits: (item: unknown) => boolean) =>
  Array.isArray(value) && value.every(fits);

function isStep(step: unknown): boolean {
  if (!isRecord(step) || !isText(step.id) || step.id === END || !Object.hasOwn(STEP_TYPES, String(step.type)))
    return false;
  const branches = 'paths' in STEP_TYPES[step.type as StepType].blank;
  return !branches || isListOf(step.paths, (path) => isRecord(path) && isText(path.name));
}

/** YAML may stand for anything. This much must hold for it to have a graph. */
export function isDrawable(body: JourneyBody): boolean {
  const sound =
    isRecord(body.entry) && isListOf(body.steps, isStep) && isListOf(body.conversions ?? [], isRecord);
  return sound && new Set(body.steps.map(({ id }) => id)).size === body.steps.length;
}
