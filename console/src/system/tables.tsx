import { Text } from '@mantine/core';

import type { Schemas } from '../api/client';
import { type Column, DataTable } from '../ui/DataTable';
import { formatDuration, formatNumber, sentence } from '../ui/format';
import { RelativeTime } from '../ui/RelativeTime';
import { StateBadge } from '../ui/StateBadge';
import type { System } from './queries';

/** The server stops counting at `most`. */
export const formatCount = (count: number, most: number) =>
  `${formatNumber(count)}${count < most ? '' : '+'}`;

/** Errand's own queues end in a colon, which keeps them apart from providers' names. */
export const queueLabel = (queue: string) => queue.replace(/:$/, '');

const ROLES: Record<Schemas['NodeRole'], string> = {
  all: 'Requests and jobs',
  api: 'Requests',
  worker: 'Jobs',
  command: 'One command',
};

const NODE_COLUMNS: Column<System['nodes'][number]>[] = [
  { header: 'Node', cell: ({ name }) => <Text fw={500}>{name}</Text> },
  { header: 'Works on', cell: ({ role }) => ROLES[role] },
  { header: 'Version', cell: ({ version }) => version },
  {
    header: 'Joined',
    from: 'xs',
    align: 'right',
    cell: ({ started_at }) => <RelativeTime time={started_at} />,
  },
];

export function NodeTable({ nodes }: Pick<System, 'nodes'>) {
  return <DataTable label="Nodes" rows={nodes} rowKey={({ id }) => id} columns={NODE_COLUMNS} />;
}

export function QueueTable({ jobs: { lines, most_counted: most } }: Pick<System, 'jobs'>) {
  if (lines.length === 0) return <Text c="dimmed">No job is waiting.</Text>;
  const columns: Column<Schemas['QueueLane']>[] = [
    { header: 'Queue', cell: ({ queue }) => <Text fw={500}>{queueLabel(queue)}</Text> },
    { header: 'Lane', cell: ({ lane }) => sentence(lane) },
    { header: 'Due', align: 'right', cell: ({ due }) => formatCount(due, most) },
    {
      header: 'Longest wait',
      align: 'right',
      cell: ({ due, age_ms }) => formatDuration(due ? age_ms : null),
    },
    { header: 'Due later', from: 'xs', align: 'right', cell: ({ later }) => formatCount(later, most) },
  ];
  return (
    <DataTable label="Queues" rows={lines} rowKey={({ queue, lane }) => queue + lane} columns={columns} />
  );
}

const COLORS: Record<Schemas['ProviderState'], string> = {
  idle: 'gray',
  healthy: 'green',
  limited: 'yellow',
  degraded: 'yellow',
  failing: 'red',
};

const PROVIDER_COLUMNS: Column<System['providers'][number]>[] = [
  {
    header: 'Provider',
    cell: ({ name, state, summary }) => (
      <>
        <Text fw={500}>{name}</Text>
        {state !== 'idle' && state !== 'healthy' && (
          <Text size="xs" c="dimmed">
            {summary}
          </Text>
        )}
      </>
    ),
  },
  { header: 'Health', cell: ({ state }) => <StateBadge state={state} color={COLORS[state]} /> },
  { header: 'Answered', from: 'xs', align: 'right', cell: ({ answered }) => formatNumber(answered) },
  { header: 'Failed', from: 'xs', align: 'right', cell: ({ failed }) => formatNumber(failed) },
  { header: 'Limited', from: 'sm', align: 'right', cell: ({ limited }) => formatNumber(limited) },
];

export function ProviderTable({ providers }: Pick<System, 'providers'>) {
  if (providers.length === 0)
    return <Text c="dimmed">No provider is defined, and no model has been called.</Text>;
  return (
    <DataTable label="Providers" rows={providers} rowKey={({ name }) => name} columns={PROVIDER_COLUMNS} />
  );
}
