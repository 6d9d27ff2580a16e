// A run's timeline: each call to a model, and what came of it.
import { Group, Text, ThemeIcon } from '@mantine/core';
import {
  IconArrowDownLeft,
  IconArrowUpRight,
  IconRecycle,
  IconRefresh,
  IconX,
  type TablerIcon,
} from '@tabler/icons-react';
import type { ReactNode } from 'react';

import type { Schemas } from '../api/client';
import { capitalize, formatDateTime, formatDuration, formatNumber } from '../ui/format';
import { TextLink } from '../ui/links';
import { Loaded } from '../ui/states';
import { TextView } from '../ui/values';
import classes from './logs.module.css';
import { hasEnded, REASONS, type Run } from './outcomes';
import { useRunEvents } from './queries';
import { SentView } from './SentView';

const ENDINGS: Record<Schemas['Ending'], string> = {
  complete: 'The model answered',
  cut_short: 'The answer was cut short',
  refused: 'The model refused',
};

interface Step {
  icon: TablerIcon;
  color: 'gray' | 'green' | 'yellow' | 'red';
  title: string;
  note?: string;
  body: ReactNode;
}

function describe(event: Schemas['RunEvent'], attempt: number): Step {
  switch (event.type) {
    case 'request':
      return {
        icon: IconArrowUpRight,
        color: 'gray',
        title: `Attempt ${attempt}`,
        note: `sent to ${event.model}`,
        body: <SentView request={event} />,
      };
    case 'reply':
      return {
        icon: IconArrowDownLeft,
        color: event.ending === 'complete' ? 'green' : 'yellow',
        title: ENDINGS[event.ending],
        note: `${formatNumber(event.usage.input_tokens)} tokens in, ${formatNumber(event.usage.output_tokens)} out`,
        body: event.text ? (
          <TextView label={`Reply ${attempt}`} text={event.text} mono maxHeight={260} />
        ) : (
          <Text c="dimmed">It sent no text.</Text>
        ),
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

export function Attempts({ run }: { run: Run }) {
  const query = useRunEvents(run);
  return (
    <Loaded query={query}>
      {(events) => {
        if (events.length === 0) {
          return (
            <Text c="dimmed">
              {hasEnded(run) ? 'Nothing was sent to a model.' : 'Each attempt shows here when it ends.'}
            </Text>
          );
        }
        let attempt = 0;
        return (
          <ol className={classes.timeline}>
            {events.map((event, index) => {
              if (event.type === 'request') attempt += 1;
              const { icon: Icon, color, title, note, body } = describe(event, attempt);
              const elapsed = Math.max(0, Date.parse(event.at) - Date.parse(run.created_at));
              return (
                <li key={index}>
                  <ThemeIcon className={classes.bullet} variant="light" color={color} size={23} radius="xl">
                    <Icon size={14} aria-hidden />
                  </ThemeIcon>
                  <Group justify="space-between" wrap="nowrap" align="baseline" mb={6}>
                    <Text fw={500}>
                      {title}{' '}
                      <Text span c="dimmed" fw={400} ml={4}>
                        {note}
                      </Text>
                    </Text>
                    <Text size="xs" c="dimmed" flex="none" title={formatDateTime(event.at)}>
                      +{formatDuration(elapsed)}
                    </Text>
                  </Group>
                  {body}
                </li>
              );
            })}
          </ol>
        );
      }}
    </Loaded>
  );
}
