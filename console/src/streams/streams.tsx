import { Button, Checkbox, Group, Stack, Switch, TextInput } from '@mantine/core';
import { IconDatabaseExport, IconPlayerPause, IconPlayerPlay } from '@tabler/icons-react';

import { NumberField } from '../agents/form/fields';
import type { Schemas } from '../api/client';
import { useCan } from '../api/session';
import { type Definition, useSetState } from '../definitions/hooks';
import { errorAt } from '../definitions/problems';
import type { Collection } from '../settings/collection';
import { CollectionList } from '../settings/CollectionList';
import type { Form } from '../settings/edits';
import { ItemPage } from '../settings/ItemPage';
import { SigningSecretField } from '../settings/SigningSecretField';
import { formatNumber } from '../ui/format';
import { Section } from '../ui/Page';
import { RelativeTime } from '../ui/RelativeTime';
import { StateBadge } from '../ui/StateBadge';
import { useStreamStatus } from './queries';
import { StreamLead } from './StreamLead';

type StreamForm = Form<'event_stream'>;

const TOPICS: { value: Schemas['EventTopic']; label: string; description: string }[] = [
  { value: 'runs', label: 'Runs', description: 'A run has ended, or waits for a person.' },
  {
    value: 'deliveries',
    label: 'Deliveries',
    description: 'A message’s state has changed, or a link was clicked.',
  },
  { value: 'chats', label: 'Chats', description: 'A customer, an agent or a colleague has written.' },
];

function Receiver({ body, change, problems, readOnly }: StreamForm) {
  return (
    <>
      <TextInput
        label="Address"
        placeholder="https://ingest.example.com/errand"
        value={body.url}
        error={errorAt(problems, 'url')}
        onChange={(event) => change({ url: event.currentTarget.value.trim() })}
      />
      <SigningSecretField
        description="Requests are signed with it, as in Standard Webhooks."
        value={body.secret}
        error={errorAt(problems, 'secret')}
        readOnly={readOnly}
        onChange={(secret) => change({ secret })}
      />
    </>
  );
}

function Contents({ body, change, problems }: StreamForm) {
  const all = TOPICS.map(({ value }) => value);
  return (
    <>
      <Checkbox.Group
        label="Events"
        value={body.events ?? all}
        error={errorAt(problems, 'events')}
        onChange={(chosen) =>
          change({
            events: chosen.length < all.length ? all.filter((topic) => chosen.includes(topic)) : undefined,
          })
        }
      >
        <Stack gap={8} my={4}>
          {TOPICS.map((topic) => (
            <Checkbox key={topic.value} {...topic} />
          ))}
        </Stack>
      </Checkbox.Group>
      <Switch
        label="Send payloads too"
        description="Inputs, outputs, addresses and the text of messages. Erasing a person here does not reach the receiver’s copy."
        checked={body.payloads ?? false}
        onChange={(event) => change({ payloads: event.currentTarget.checked || undefined })}
      />
    </>
  );
}

function Fields(form: StreamForm) {
  const number = (key: 'batch_size' | 'max_backlog') => ({
    w: 220,
    allowDecimal: false,
    value: form.body[key],
    error: errorAt(form.problems, key),
    onChange: (value?: number | null) => form.change({ [key]: value }),
  });
  return (
    <>
      <Section title="Receiver">
        <Receiver {...form} />
      </Section>
      <Section title="What it sends">
        <Contents {...form} />
      </Section>
      <Section
        title="Limits"
        description="An alert opens when the backlog is half full. Once it is full, the oldest events are dropped."
      >
        <Group align="flex-start">
          <NumberField label="Most events in a request" placeholder="1,000" {...number('batch_size')} />
          <NumberField label="Most events waiting" placeholder="10,000,000" {...number('max_backlog')} />
        </Group>
      </Section>
    </>
  );
}

function Pause({ saved: { name, state, published } }: { saved: Definition<'event_stream'> }) {
  const setState = useSetState('event_stream');
  if (!useCan('settings:write') || state === 'archived' || published == null) return null;
  const [label, Icon, to] =
    state === 'paused'
      ? (['Resume', IconPlayerPlay, 'active'] as const)
      : (['Pause', IconPlayerPause, 'paused'] as const);
  return (
    <Button
      variant="default"
      leftSection={<Icon size={16} />}
      onClick={() => setState.mutate({ name, state: to })}
    >
      {label}
    </Button>
  );
}

function Waiting({ name }: { name: string }) {
  const status = useStreamStatus(name);
  return (
    <Group gap={8}>
      {formatNumber(status?.backlog)}
      {status?.failing_since && <StateBadge state="failing" color="red" />}
    </Group>
  );
}

const LastSent = ({ name }: { name: string }) => <RelativeTime time={useStreamStatus(name)?.sent_at} />;

const STREAMS: Collection<'event_stream'> = {
  kind: 'event_stream',
  noun: 'event stream',
  users: 'Receivers',
  archiving:
    'The events that it has not sent are deleted, and no more are collected. To keep them, pause it.',
  path: '/settings/event-streams',
  icon: IconDatabaseExport,
  description: 'Run and message events, posted in signed batches to your warehouse.',
  lesson:
    'Give an address, and each run, delivery and chat message is posted there from then on. Events wait here while the receiver is down.',
  blank: { url: '', secret: '' },
  exampleName: 'warehouse',
  fields: ['url', 'secret', 'events', 'batch_size', 'max_backlog'],
  NewFields: ({ nameField, ...form }) => (
    <>
      {nameField}
      <Receiver {...form} />
      <Contents {...form} />
    </>
  ),
  Fields,
  Lead: StreamLead,
  Action: Pause,
  columns: [
    { header: 'Waiting', cell: ({ name }) => <Waiting name={name} /> },
    { header: 'Last sent', from: 'sm', cell: ({ name }) => <LastSent name={name} /> },
  ],
};

export const Streams = () => <CollectionList of={STREAMS} />;
export const Stream = () => <ItemPage of={STREAMS} />;
