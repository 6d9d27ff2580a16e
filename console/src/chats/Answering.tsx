// Where a colleague writes: to the customer, or a note for the team.
import { Group, SegmentedControl, Stack, Text } from '@mantine/core';
import { useState } from 'react';

import { Composer } from '../conversations/Composer';
import shared from '../conversations/conversations.module.css';
import classes from './chats.module.css';
import { useInbox, useNote, useReply } from './queries';
import { TemplateForm } from './TemplateForm';
import { type Detail, MEDIA } from './wording';

function Reply({ chat: { id, state, assignee, needs_template } }: { chat: Detail }) {
  const me = useInbox().data?.me;
  const reply = useReply(id);
  if (state === 'closed') {
    return <Text c="dimmed">This chat is closed. If they write again, a new one opens.</Text>;
  }
  if (state === 'person' && assignee && assignee.id !== me) {
    return <Text c="dimmed">{assignee.name} is answering. Take over to reply yourself.</Text>;
  }
  if (needs_template) return <TemplateForm chat={id} />;
  return (
    <Composer
      label="Reply to the customer"
      keptAs={`reply:${id}`}
      sending={reply.isPending}
      onSend={(text) => reply.mutateAsync({ text })}
    />
  );
}

function Note({ id }: { id: string }) {
  const note = useNote(id);
  return (
    <Composer
      label="Note for the team"
      action="Add note"
      keptAs={`note:${id}`}
      sending={note.isPending}
      onSend={note.mutateAsync}
    />
  );
}

function hint({ state, medium }: Detail): string | undefined {
  if (state === 'closed') return undefined;
  return state === 'person' ? `Goes by ${MEDIA[medium]}.` : 'Replying takes the chat over.';
}

export function Answering({ chat }: { chat: Detail }) {
  const [way, setWay] = useState('Reply');
  const isNote = way === 'Note';
  return (
    <Stack gap={8} className={`${shared.foot} ${isNote ? classes.noting : ''}`}>
      <Group gap={8}>
        <SegmentedControl
          size="xs"
          aria-label="What to write"
          data={['Reply', 'Note']}
          value={way}
          onChange={setWay}
        />
        <Text size="xs" c="dimmed">
          {isNote ? 'Only colleagues see it.' : hint(chat)}
        </Text>
      </Group>
      {isNote ? <Note id={chat.id} /> : <Reply chat={chat} />}
    </Stack>
  );
}
