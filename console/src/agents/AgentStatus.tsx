import { Badge, Group } from '@mantine/core';

import { StateBadge } from '../ui/StateBadge';
import { type Head, statusOf } from './agent';

export function AgentStatus({ agent }: { agent: Head }) {
  const { latest, published, state } = agent;
  return (
    <Group gap={6}>
      <StateBadge state={statusOf(agent)} />
      {published != null && latest !== published && state !== 'archived' && <Badge>Newer draft</Badge>}
    </Group>
  );
}
