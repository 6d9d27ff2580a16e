// The inbox's list of chats.
import { Group, Paper, SegmentedControl, Stack, Text } from '@mantine/core';
import { Link } from '@tanstack/react-router';

import { RelativeTime } from '../ui/RelativeTime';
import { matches, useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { ShowMore } from '../ui/ShowMore';
import { Loaded } from '../ui/states';
import classes from './chats.module.css';
import { ChatState } from './ChatState';
import { useChats, useInbox } from './queries';
import { type Chat, MEDIA } from './wording';

const VIEWS = {
  queue: { label: 'Queue', none: 'Nobody is waiting.' },
  mine: { label: 'Mine', none: 'Chats that you take over, or are assigned, show here.' },
  open: { label: 'Open', none: 'No chat is going on.' },
  closed: { label: 'Closed', none: 'No chat has ended yet.' },
};

type View = keyof typeof VIEWS;

function Row({ chat }: { chat: Chat }) {
  const { id, label, last_text, medium, state, assignee, queued_at, updated_at } = chat;
  const isQueued = state === 'queued';
  return (
    <li>
      <Link to="/inbox/$id" params={{ id }} search={true} className={classes.row}>
        <Group gap={8} wrap="nowrap">
          <Text fw={600} truncate flex={1}>
            {label}
          </Text>
          <Text size="xs" c="dimmed">
            <RelativeTime time={(isQueued && queued_at) || updated_at} />
          </Text>
        </Group>
        <Text c="dimmed" truncate>
          {last_text}
        </Text>
        <Group gap={8} mt={4} wrap="nowrap">
          <ChatState of={chat} />
          <Text size="xs" c="dimmed" truncate>
            {MEDIA[medium]}
            {isQueued && assignee && ` · for ${assignee.name}`}
          </Text>
        </Group>
      </Link>
    </li>
  );
}

export function Queue() {
  const [params, setParams] = useSearchParams();
  const view = (Object.keys(VIEWS).find((known) => known === params.view) ?? 'queue') as View;
  const query = useChats({ view });
  const found = query.data?.filter(({ label, last_text }) => matches(params.q, label, last_text));
  const inbox = useInbox().data;
  const counts: Record<string, number | undefined> = { queue: inbox?.queued, mine: inbox?.mine };
  const views = Object.entries(VIEWS).map(([value, { label }]) => ({
    value,
    label: counts[value] ? `${label} ${counts[value]}` : label,
  }));
  return (
    <Paper component="section" aria-label="Chats" withBorder className={classes.queue}>
      <Stack gap={8} p={8} className={classes.queueHead}>
        <SegmentedControl
          size="xs"
          aria-label="Which chats"
          data={views}
          value={view}
          onChange={(picked) => setParams({ view: picked === 'queue' ? null : picked })}
        />
        <SearchBox label="Search this list" w="100%" />
      </Stack>
      <Stack gap={8} className={classes.rows}>
        <Loaded query={{ ...query, data: found }}>
          {(chats) =>
            chats.length > 0 ? (
              <ul>
                {chats.map((chat) => (
                  <Row key={chat.id} chat={chat} />
                ))}
              </ul>
            ) : (
              <Text c="dimmed" ta="center" px="md" py="xl">
                {params.q ? 'None of those shown match.' : VIEWS[view].none}
              </Text>
            )
          }
        </Loaded>
        <ShowMore query={query} />
      </Stack>
    </Paper>
  );
}
