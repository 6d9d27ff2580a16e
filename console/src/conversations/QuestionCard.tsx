// What a waiting run asks, and the way to respond to exactly that.
import { Button, Group, Stack, Text, TextInput } from '@mantine/core';
import { useEffect, useState } from 'react';

import { useCan } from '../api/session';
import { RelativeTime } from '../ui/RelativeTime';
import { JsonView } from '../ui/values';
import { Composer } from './Composer';
import classes from './conversations.module.css';
import { useRespond } from './queries';
import type { Question } from './wording';

/** A click that was meant for the approval that stood here before must not decide this one. */
const UNREAD_MS = 600;

interface QuestionProps {
  /** The topmost run, which is the one that takes responses. */
  run: string;
  question: Question;
  /** The question in the user's language. */
  translated?: string;
  /** In a list, which may shift under the pointer. */
  place?: number;
  /** An approval there takes the inbox's scope, which support has. */
  inInbox?: boolean;
}

function Decision({ run, question, place = 0, inInbox }: QuestionProps) {
  const [reason, setReason] = useState('');
  const [restedAt, setRestedAt] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(() => setRestedAt(place), UNREAD_MS);
    return () => clearTimeout(timer);
  }, [place]);
  const respond = useRespond(run, inInbox);
  const button = (approve: boolean) => ({
    disabled: restedAt !== place || respond.isPending,
    loading: respond.isPending && respond.variables.approve === approve,
    onClick: () => respond.mutate({ approve, text: reason.trim() || undefined, question: question.id }),
  });
  return (
    <Group gap={8} justify="flex-end">
      <TextInput
        aria-label="Reason, if any"
        placeholder="Reason, if any"
        flex="1 1 140px"
        value={reason}
        onChange={(event) => setReason(event.currentTarget.value)}
      />
      <Group gap={8} wrap="nowrap">
        <Button variant="default" {...button(false)}>
          Reject
        </Button>
        <Button {...button(true)}>Approve</Button>
      </Group>
    </Group>
  );
}

function Reply({ run, question }: QuestionProps) {
  const respond = useRespond(run);
  return (
    <Composer
      label="Your answer"
      sending={respond.isPending}
      onSend={(text) => respond.mutateAsync({ text, question: question.id })}
    />
  );
}

export function Asked({ question, translated }: Omit<QuestionProps, 'run'>) {
  if (question.kind === 'information') {
    return (
      <Text dir="auto" className={classes.said}>
        {translated ?? question.text}
      </Text>
    );
  }
  return (
    <Stack gap={6}>
      <Text>
        May it call <b>{question.tool}</b> with exactly this?
      </Text>
      <JsonView label={`Arguments of ${question.tool}`} value={question.arguments} />
    </Stack>
  );
}

export function QuestionCard(props: QuestionProps) {
  const { id, kind, expires_at } = props.question;
  const canRespond = useCan(props.inInbox ? 'inbox:write' : 'runs:start');
  const isCustomers = props.question.kind === 'approval' && props.question.of_customer;
  const needs = kind === 'approval' ? 'Needs approval' : 'Needs an answer';
  const title = isCustomers ? 'Needs the customer’s yes' : needs;
  const Form = kind === 'approval' ? Decision : Reply;
  return (
    <Stack role="group" aria-label={title} gap={8} className={classes.question}>
      <Group justify="space-between" gap="0 8px">
        <Text fw={600}>{title}</Text>
        <Text size="xs" c="dimmed">
          Expires <RelativeTime time={expires_at} />
        </Text>
      </Group>
      <Asked {...props} />
      {!isCustomers &&
        (canRespond ? <Form key={id} {...props} /> : <Text c="dimmed">Editors and admins can respond.</Text>)}
    </Stack>
  );
}
