// The columns of a list of chats.
import { Text } from '@mantine/core';

import type { Column } from '../ui/DataTable';
import { formatMoney, formatNumber } from '../ui/format';
import { RowLink } from '../ui/links';
import { RelativeTime } from '../ui/RelativeTime';
import { ChatState } from './ChatState';
import { type Chat, MEDIA } from './wording';

export const CHAT: Column<Chat> = {
  header: 'Chat',
  cell: ({ id, label, last_text }) => (
    <>
      <RowLink to="/chats/$id" params={{ id }} display="block" truncate>
        {label}
      </RowLink>
      <Text size="xs" c="dimmed" truncate>
        {last_text}
      </Text>
    </>
  ),
};

export const STATE: Column<Chat> = { header: 'State', width: 170, cell: (chat) => <ChatState of={chat} /> };

export const FACTS: Column<Chat>[] = [
  {
    header: 'Channel',
    width: 160,
    from: 'sm',
    cell: ({ channel, medium }) => (
      <>
        <Text truncate>{channel}</Text>
        <Text size="xs" c="dimmed">
          {MEDIA[medium]}
        </Text>
      </>
    ),
  },
  {
    header: 'Workflow',
    width: 160,
    from: 'md',
    cell: ({ workflow }) => <Text truncate>{workflow || '–'}</Text>,
  },
  { header: 'Turns', width: 70, align: 'right', from: 'lg', cell: ({ turns }) => formatNumber(turns) },
  { header: 'Cost', width: 90, align: 'right', from: 'lg', cell: ({ cost }) => formatMoney(cost) },
];

export const CHANGED: Column<Chat> = {
  header: 'Changed',
  width: 110,
  align: 'right',
  from: 'sm',
  cell: ({ updated_at }) => <RelativeTime time={updated_at} />,
};
