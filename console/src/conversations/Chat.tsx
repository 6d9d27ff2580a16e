// A conversation's messages, and the way to go on with it.
import { Group, Loader, Text } from '@mantine/core';
import { useEffect, useRef } from 'react';

import { useCan } from '../api/session';
import { TextLink } from '../ui/links';
import { RelativeTime } from '../ui/RelativeTime';
import { Composer } from './Composer';
import classes from './conversations.module.css';
import { useMarkRead, useSay } from './queries';
import { QuestionCard } from './QuestionCard';
import { Said } from './Said';
import type { Detail, Message } from './wording';

const CLOSING: Message['kind'][] = ['output', 'failure', 'cancelled'];

function Bubble({ message, agent }: { message: Message; agent: string }) {
  const { role, kind, by, at, run_id } = message;
  return (
    <li data-role={role}>
      <Text size="xs" c="dimmed" mb={2}>
        {role === 'agent' ? agent : by === 'script' ? 'Scripted' : by} · <RelativeTime time={at} />
        {CLOSING.includes(kind) && (
          <>
            {' · '}
            <TextLink to="/plans/$id" params={{ id: run_id }} size="xs">
              Plan {run_id}
            </TextLink>
          </>
        )}
      </Text>
      <div className={classes.bubble}>
        <Said message={message} />
      </div>
    </li>
  );
}

export function Chat({ conversation, onSaid }: { conversation: Detail; onSaid?: () => void }) {
  const { id, agent, state, run_id, question, messages, pending, unread, callback } = conversation;
  const canSay = useCan('runs:start');
  const say = useSay(id);
  const { mutate: markRead } = useMarkRead();
  const scroller = useRef<HTMLDivElement>(null);
  const open = question && messages.find((message) => message.question?.id === question.id);

  useEffect(() => {
    if (unread) markRead({ conversation: id });
  }, [id, unread, markRead]);
  useEffect(() => {
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [messages.length, pending.length, state]);

  return (
    <>
      <div ref={scroller} role="log" aria-label="Messages" tabIndex={0} className={classes.scroller}>
        <ol className={classes.messages}>
          {messages.map(
            (message) => message !== open && <Bubble key={message.id} message={message} agent={agent} />,
          )}
        </ol>
        {state === 'working' && (
          <Group gap={8} mt="sm">
            <Loader size="xs" type="dots" />
            <Text c="dimmed">{agent} is working…</Text>
          </Group>
        )}
        {question && <QuestionCard run={run_id} question={question} translated={open?.text} />}
        {pending.map((text, place) => (
          <Text key={place} c="dimmed" ta="right" mt={8} lineClamp={2}>
            Still to be said: {text}
          </Text>
        ))}
      </div>
      {canSay && (
        <div className={classes.foot} hidden={Boolean(question)}>
          <Composer
            label="Follow up"
            sending={say.isPending}
            onSend={(text) => say.mutateAsync(text).then(onSaid)}
          />
          {callback && (
            <Text size="xs" c="dimmed" mt={6}>
              The agent’s reply is also posted to {callback.url}.
            </Text>
          )}
        </div>
      )}
    </>
  );
}
