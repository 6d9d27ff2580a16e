// One chat: its transcript and what can be done with it, beside the customer.
import { Button } from '@mantine/core';
import type { MouseEvent } from 'react';

import { useCan } from '../api/session';
import shared from '../conversations/conversations.module.css';
import { Pane } from '../conversations/Pane';
import { About } from './About';
import { Answering } from './Answering';
import classes from './chats.module.css';
import { ChatState } from './ChatState';
import { useInbox, useMove } from './queries';
import { Transcript } from './Transcript';
import type { Detail } from './wording';

function Moves({ chat: { id, state, assignee } }: { chat: Detail }) {
  const me = useInbox().data?.me;
  const move = useMove(id);
  const isMine = state === 'person' && assignee?.id === me;
  const button = (to: Parameters<typeof move.mutate>[0], isNext: boolean) => ({
    size: 'xs',
    variant: isNext ? 'filled' : 'default',
    loading: move.isPending && move.variables === to,
    // The buttons change places, so the second half of a double click would hit another.
    onClick: (event: MouseEvent) => event.detail < 2 && move.mutate(to),
  });
  return (
    <>
      {state !== 'agent' && <Button {...button('hand_back', false)}>Hand back</Button>}
      <Button {...button('resolve', isMine)}>Resolve</Button>
      {!isMine && <Button {...button('take_over', state === 'queued')}>Take over</Button>}
    </>
  );
}

export function ChatView({ chat }: { chat: Detail }) {
  const canAnswer = useCan('inbox:write') && !chat.is_preview;
  return (
    <div className={`${shared.split} ${classes.chat}`}>
      <Pane
        title={chat.label}
        badges={<ChatState of={chat} />}
        end={canAnswer && chat.state !== 'closed' && <Moves chat={chat} />}
      >
        <Transcript chat={chat} />
        {canAnswer && <Answering chat={chat} />}
      </Pane>
      <About chat={chat} />
    </div>
  );
}
