import { Badge, Box } from '@mantine/core';
import type { ReactNode } from 'react';

import { sentence } from './format';

const COLORS: Record<string, string> = {
  active: 'green',
  live: 'green',
  published: 'green',
  succeeded: 'green',
  done: 'green',
  passed: 'green',
  running: 'blue',
  working: 'blue',
  waiting: 'yellow',
  paused: 'yellow',
  outdated: 'yellow',
  stale: 'yellow',
  inconclusive: 'yellow',
  failed: 'red',
};

interface StateBadgeProps {
  /** As the API spells it. One without a colour of its own is grey. */
  state: string;
  color?: string;
  children?: ReactNode;
}

export function StateBadge({ state, color = COLORS[state] ?? 'gray', children }: StateBadgeProps) {
  return (
    <Badge color={color} miw="max-content" leftSection={<Box w={6} h={6} bdrs="xl" bg={`${color}.5`} />}>
      {children ?? sentence(state)}
    </Badge>
  );
}
