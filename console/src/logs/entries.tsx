// How each event of a run reads on its timeline.
import { Stack, Text } from '@mantine/core';
import {
  IconArrowDownLeft,
  IconArrowUpRight,
  IconHelp,
  IconRecycle,
  IconRefresh,
  IconSparkles,
  IconStack2,
  IconTool,
  IconUser,
  IconX,
  type TablerIcon,
} from '@tabler/icons-react';
import type { ReactNode } from 'react';

import { Folded } from '../agents/preview/Prompt';
import type { Schemas } from '../api/client';
import { type EventOf, OUTCOMES, type PlanEvent, type Standing, verbOf } from '../plans/calls';
import { ToolResult } from '../plans/ToolResult';
import { capitalize, formatDuration, formatNumber, formatValue, plural } from '../ui/format';
import { TextLink } from '../ui/links';
import { TextView } from '../ui/values';
import { REASONS } from './outcomes';

const ENDINGS: Record<Schemas['Ending'], string> = {
  complete: 'The model answered',
  cut_short: 'The answer was cut short',
  refused: 'The model refused',
};

interface Entry {
  icon: TablerIcon;
  color: Standing['color'];
  title: string;
  note?: string;
  body?: ReactNode;
}

interface Setting {
  /** How many requests there have been. */
  attempt: number;
  /** Whether what was sent is folded away. Each step of a run with tools repeats the one before. */
  isBrief: boolean;
  /** What was sent, if the event is a request. */
  sent: ReactNode;
  /** The events of a child run, if they are at hand. */
  below: (run: string) => ReactNode;
}

function ofReply({ text, ending, usage, tool_calls: calls = [] }: EventOf<'reply'>, attempt: number): Entry {
  const names = [...new Set(calls.map(({ name }) => name))].join(', ');
  return {
    icon: IconArrowDownLeft,
    color: ending === 'complete' ? 'green' : 'yellow',
    title: names && ending === 'complete' ? `The model chose ${names}` : ENDINGS[ending],
    note: `${formatNumber(usage.input_tokens)} tokens in, ${formatNumber(usage.output_tokens)} out`,
    body: (
      <Stack gap={6}>
        {text && <TextView label={`Reply ${attempt}`} text={text} mono={!names} maxHeight={260} />}
        {!text && !names && <Text c="dimmed">It sent no text.</Text>}
        {calls.map((call, place) => (
          <TextView
            key={place}
            label={`Call of ${call.name}`}
            text={`${call.name} ${formatValue(call.arguments)}`}
            mono
            maxHeight={160}
          />
        ))}
      </Stack>
    ),
  };
}

/** Nothing for an event that another tells better. */
export function entryOf(event: PlanEvent, { attempt, isBrief, sent, below }: Setting): Entry | undefined {
  switch (event.type) {
    case 'began':
      if (event.tools.length === 0) return undefined;
      return {
        icon: IconTool,
        color: 'gray',
        title: 'It can call',
        note: event.tools.map(({ name }) => name).join(', '),
      };
    case 'shared':
      return {
        icon: IconStack2,
        color: 'blue',
        title: `Shared a call with ${plural(event.rows - 1, 'other row')}`,
        note: `its share: ${formatNumber(event.share.input_tokens)} tokens in, ${formatNumber(event.share.output_tokens)} out`,
        body: `The attempt below was for all of them. In it, this is row ${event.key}.`,
      };
    case 'request':
      return {
        icon: IconArrowUpRight,
        color: 'gray',
        title: `${isBrief ? 'Request' : 'Attempt'} ${attempt}`,
        note: `sent to ${event.model}`,
        body: isBrief ? <Folded summary="What was sent">{sent}</Folded> : sent,
      };
    case 'reply':
      return ofReply(event, attempt);
    case 'tool_started':
      if (!event.child) return undefined;
      return {
        icon: IconSparkles,
        color: 'blue',
        title: `Handed to ${event.tool}`,
        body: below(event.child.run) ?? (
          <TextLink to="/logs/$id" params={{ id: event.child.run }}>
            See run {event.child.run}
          </TextLink>
        ),
      };
    case 'tool_result': {
      if (event.tool === 'ask_user' && event.outcome === 'succeeded') return undefined;
      const { label, color } = OUTCOMES[event.outcome];
      return {
        icon: IconTool,
        color,
        title: `${event.tool}: ${label.toLowerCase()}`,
        note: [event.ms > 0 && formatDuration(event.ms), event.is_cut && 'cut'].filter(Boolean).join(', '),
        body: <ToolResult tool={event.tool} result={event.result} />,
      };
    }
    case 'asked':
      return {
        icon: IconHelp,
        color: 'yellow',
        ...(event.question.kind === 'approval'
          ? { title: `It asked for approval of ${event.question.tool}` }
          : { title: 'It asked', body: event.question.text }),
      };
    case 'answered':
      return {
        icon: IconUser,
        color: event.approve === false ? 'yellow' : 'green',
        title: `${verbOf(event)} by ${event.by}`,
        body: event.text,
      };
    case 'error':
      return {
        icon: IconX,
        color: 'red',
        title: REASONS[event.reason].label,
        note: event.model,
        body: capitalize(event.message),
      };
    case 'rejected':
      return {
        icon: IconRefresh,
        color: 'yellow',
        title: 'The answer could not be used',
        body: capitalize(event.fault),
      };
    case 'reused':
      return {
        icon: IconRecycle,
        color: 'green',
        title: 'No model was called',
        body: (
          <TextLink to="/logs/$id" params={{ id: event.run }}>
            See the attempts of run {event.run}
          </TextLink>
        ),
      };
  }
}
