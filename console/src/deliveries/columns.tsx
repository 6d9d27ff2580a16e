// The columns of a list of deliveries.
import { Group, Text } from '@mantine/core';

import type { Column } from '../ui/DataTable';
import { errorMessage } from '../ui/format';
import { RowLink } from '../ui/links';
import { RelativeTime } from '../ui/RelativeTime';
import { StateBadge } from '../ui/StateBadge';
import classes from './deliveries.module.css';
import { type Delivery, STATE_COLORS } from './wording';

export function DeliveryState({ state }: Pick<Delivery, 'state'>) {
  return <StateBadge state={state} color={STATE_COLORS[state]} />;
}

export const MESSAGE: Column<Delivery> = {
  header: 'Message',
  cell: ({ id, summary, reason, has_expired }) => (
    <>
      <RowLink to="/deliveries/$id" params={{ id }} lineClamp={1} className={classes.wrap}>
        {summary || (has_expired ? 'No longer kept' : 'No message was written')}
      </RowLink>
      {reason && (
        <Text size="xs" c="dimmed" lineClamp={1} className={classes.wrap}>
          {errorMessage(reason)}
        </Text>
      )}
    </>
  ),
};

export const STATE: Column<Delivery> = {
  header: 'State',
  width: 150,
  cell: ({ state, is_clicked }) => (
    <Group gap={6}>
      <DeliveryState state={state} />
      {is_clicked && (
        <Text size="xs" c="dimmed">
          Clicked
        </Text>
      )}
    </Group>
  ),
};

export const TO: Column<Delivery> = {
  header: 'To',
  width: '18%',
  from: 'xs',
  cell: ({ label, address }) => (
    <Text lineClamp={1} className={classes.wrap} title={address ?? undefined}>
      {label}
    </Text>
  ),
};

export const CHANNEL: Column<Delivery> = {
  header: 'Channel',
  from: 'sm',
  cell: ({ channel }) => (
    <Text c="dimmed" className={classes.name}>
      {channel}
    </Text>
  ),
};

export const JOURNEY: Column<Delivery> = {
  header: 'Journey',
  from: 'md',
  cell: ({ journey }) => (
    <Text c="dimmed" className={classes.name}>
      {journey || '–'}
    </Text>
  ),
};

export const WHEN: Column<Delivery> = {
  header: 'When',
  align: 'right',
  width: 110,
  from: 'sm',
  cell: ({ created_at }) => <RelativeTime time={created_at} />,
};
