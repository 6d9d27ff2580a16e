// One person's way through a journey, with the reason for each turn.
import { Badge, Group, Stack, Text, Timeline } from '@mantine/core';
import type { ReactNode } from 'react';

import { errorMessage, sentence } from '../ui/format';
import { TextLink } from '../ui/links';
import { RelativeTime } from '../ui/RelativeTime';
import type { Turn } from './graph/scene';
import type { Step } from './journey';
import { StepIcon } from './StepIcon';
import { outcomeText } from './wording';

const COLORS: Record<string, string> = {
  sent: 'green',
  would_send: 'green',
  succeeded: 'green',
  failed: 'red',
  fallback: 'yellow',
  skipped: 'yellow',
  unknown: 'yellow',
  incomplete: 'yellow',
};

export interface Stop extends Turn {
  at?: string;
  reason?: string | null;
  run?: string | null;
  detail?: ReactNode;
}

export function Walk({ steps, stops }: { steps: Step[]; stops: Stop[] }) {
  return (
    <Timeline
      bulletSize={26}
      lineWidth={1}
      role="list"
      aria-label="Path"
      styles={{ itemBullet: { border: 0 } }}
    >
      {stops.map(({ step: id, outcome, at, reason, run, detail }, place) => {
        const step = steps.find((other) => other.id === id);
        return (
          <Timeline.Item key={place} role="listitem" bullet={<StepIcon type={step?.type} size={26} />}>
            <Stack gap={4}>
              <Group gap={8} mih={26}>
                <Text fw={600}>{sentence(id)}</Text>
                <Badge color={outcome ? (COLORS[outcome] ?? 'gray') : 'accent'}>
                  {outcome ? outcomeText(outcome, step) : 'Here now'}
                </Badge>
                {at && (
                  <Text size="xs" c="dimmed" ml="auto">
                    <RelativeTime time={at} />
                  </Text>
                )}
              </Group>
              {reason && (
                <Text c="dimmed" style={{ overflowWrap: 'anywhere' }}>
                  {errorMessage(reason)}
                </Text>
              )}
              {detail}
              {run && (
                <TextLink to="/logs/$id" params={{ id: run }} size="xs" w="fit-content">
                  See the agent's run
                </TextLink>
              )}
            </Stack>
          </Timeline.Item>
        );
      })}
    </Timeline>
  );
}
