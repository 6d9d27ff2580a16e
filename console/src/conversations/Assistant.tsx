// The panel on every page, where background work reports and asks.
import { Badge, Button, Drawer, Group, Stack, Text, Title, UnstyledButton } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { IconInbox, IconPlus } from '@tabler/icons-react';

import type { Schemas } from '../api/client';
import { useCan } from '../api/session';
import { ButtonLink, TextLink } from '../ui/links';
import { RelativeTime } from '../ui/RelativeTime';
import { Loaded } from '../ui/states';
import classes from './conversations.module.css';
import { useFeed, useMarkRead } from './queries';
import { QuestionCard } from './QuestionCard';
import { Said } from './Said';
import { State } from './State';
import type { Conversation } from './wording';

function Item({ of, place, onLeave }: { of: Conversation; place: number; onLeave: () => void }) {
  const { id, title, agent, user, state, run_id, question, last_message, unread, updated_at } = of;
  const translated = last_message.question?.id === question?.id ? last_message.text : undefined;
  return (
    <Stack component="article" aria-label={title} gap={6} className={classes.item}>
      <div>
        <Group gap={8} wrap="nowrap" align="flex-start">
          <TextLink
            to="/conversations/$id"
            params={{ id }}
            c="var(--mantine-color-text)"
            fw={600}
            flex={1}
            lineClamp={2}
            onClick={onLeave}
          >
            {title}
          </TextLink>
          {unread && !question && <Badge color="accent">New</Badge>}
        </Group>
        <Text size="xs" c="dimmed">
          {user ? `${agent}, for ${user}` : agent} · <RelativeTime time={updated_at} />
        </Text>
      </div>
      {question ? (
        <QuestionCard run={run_id} question={question} translated={translated} place={place} />
      ) : state === 'working' ? (
        <State of={of} />
      ) : (
        <Said message={last_message} />
      )}
    </Stack>
  );
}

function Feed({ feed, onLeave }: { feed: Schemas['AssistantFeed']; onLeave: () => void }) {
  const { waiting, recent, unread } = feed;
  const markRead = useMarkRead();
  const items = (all: Conversation[]) =>
    all.map((it, place) => <Item key={it.id} of={it} place={place} onLeave={onLeave} />);
  if (waiting.length + recent.length === 0) {
    return (
      <Text c="dimmed">
        Nothing yet. When an agent that you set to work has a result, fails, or needs an answer or anyone’s
        approval, it shows here.
      </Text>
    );
  }
  return (
    <>
      {waiting.length > 0 && (
        <section aria-label="Waiting for you">
          <Title order={3} c="dimmed" mb={6}>
            Waiting for you
          </Title>
          {items(waiting)}
        </section>
      )}
      {recent.length > 0 && (
        <section aria-label="Recent">
          <Group justify="space-between" mb={6}>
            <Title order={3} c="dimmed">
              Recent
            </Title>
            {unread > 0 && (
              <Button size="compact-xs" variant="subtle" onClick={() => markRead.mutate({})}>
                Mark all as read
              </Button>
            )}
          </Group>
          {items(recent)}
        </section>
      )}
    </>
  );
}

export function Assistant({ className }: { className?: string }) {
  const [opened, { open, close }] = useDisclosure();
  const query = useFeed();
  const canStart = useCan('runs:start');
  const waiting = query.data?.waiting.length ?? 0;
  const count = waiting + (query.data?.unread ?? 0);
  return (
    <>
      <UnstyledButton className={className} fz="sm" aria-haspopup="dialog" onClick={open}>
        <IconInbox size={16} stroke={1.75} aria-hidden />
        Assistant{' '}
        <span aria-live="polite" className={classes.count}>
          {count > 0 && <Badge color={waiting > 0 ? 'yellow' : 'accent'}>{count}</Badge>}
        </span>
      </UnstyledButton>
      <Drawer opened={opened} onClose={close} size={480} title="Assistant">
        <Stack gap="md">
          {canStart && (
            <ButtonLink
              to="/conversations"
              search={{ start: '1' }}
              variant="default"
              leftSection={<IconPlus size={16} />}
              onClick={close}
            >
              New conversation
            </ButtonLink>
          )}
          <Loaded query={query}>{(feed) => <Feed feed={feed} onLeave={close} />}</Loaded>
        </Stack>
      </Drawer>
    </>
  );
}
