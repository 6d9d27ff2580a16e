// Everything that happened in a chat, in order.
import { Group, Loader, Text } from '@mantine/core';
import { type ReactNode, useEffect, useRef } from 'react';

import shared from '../conversations/conversations.module.css';
import { QuestionCard } from '../conversations/QuestionCard';
import { RelativeTime } from '../ui/RelativeTime';
import classes from './chats.module.css';
import { Message } from './Message';
import type { Detail, Line } from './wording';
import { Work } from './Work';

const NEAR_END_PX = 80;

/** Keeps the end in view as content grows or a photo loads, unless the reader has scrolled back. */
function useFollowing() {
  const scroller = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const box = scroller.current;
    if (!box?.firstElementChild) return;
    let end = 0;
    const growth = new ResizeObserver(() => {
      if (end - box.scrollTop < NEAR_END_PX) box.scrollTop = box.scrollHeight;
      end = box.scrollHeight - box.clientHeight;
    });
    growth.observe(box);
    growth.observe(box.firstElementChild);
    return () => growth.disconnect();
  }, []);
  return scroller;
}

function Note({ line: { by, at, text } }: { line: Line }) {
  return (
    <li>
      <div className={classes.note}>
        <Text size="xs" fw={500}>
          Note by {by} · <RelativeTime time={at} />
        </Text>
        <Text dir="auto" className={shared.said}>
          {text}
        </Text>
      </div>
    </li>
  );
}

function Event({ line }: { line: Line }) {
  return (
    <>
      <li>
        <Text size="xs" c="dimmed" className={classes.event}>
          {line.text.replace(/\.$/, '')} · <RelativeTime time={line.at} />
        </Text>
      </li>
      <Work line={line} />
    </>
  );
}

interface TranscriptProps {
  chat: Detail;
  /** Given where the reader plays the customer. It takes their pick among the latest choices. */
  onChoose?: (choice: string) => void;
  /** Goes above the first line. */
  children?: ReactNode;
}

export function Transcript({ chat, onChoose, children }: TranscriptProps) {
  const { lines, agent, is_typing, approval, approval_run } = chat;
  const scroller = useFollowing();
  const latest = lines.findLast(({ role }) => !['note', 'event', 'work'].includes(role));

  const draw = (line: Line) => {
    if (line.role === 'note') return <Note key={line.id} line={line} />;
    if (line.role === 'event') return <Event key={line.id} line={line} />;
    if (line.role === 'work') return <Work key={line.id} line={line} />;
    return (
      <Message
        key={line.id}
        chat={chat}
        line={line}
        isOwn={(line.role === 'customer') === Boolean(onChoose)}
        onChoose={line === latest ? onChoose : undefined}
      />
    );
  };
  return (
    <div ref={scroller} role="log" aria-label="Transcript" tabIndex={0} className={shared.scroller}>
      <div>
        {children}
        <ol className={shared.messages}>{lines.map(draw)}</ol>
        {is_typing && (
          <Group gap={8} justify={onChoose ? undefined : 'flex-end'}>
            <Loader size="xs" type="dots" />
            <Text c="dimmed">{agent} is writing…</Text>
          </Group>
        )}
        {approval && approval_run && <QuestionCard run={approval_run} question={approval} inInbox />}
      </div>
    </div>
  );
}
