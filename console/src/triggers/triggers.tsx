import { Alert, Button } from '@mantine/core';
import { IconAlertTriangle, IconBolt, IconPlayerPause, IconPlayerPlay } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';

import { allPages, api, type Schemas, unwrap } from '../api/client';
import { useSetState } from '../definitions/hooks';
import type { Collection, Summary } from '../settings/collection';
import { CollectionList } from '../settings/CollectionList';
import type { Form } from '../settings/edits';
import { ItemPage } from '../settings/ItemPage';
import { formatDateTime, formatNumber, plural } from '../ui/format';
import { ButtonLink } from '../ui/links';
import { Section } from '../ui/Page';
import { RelativeTime } from '../ui/RelativeTime';
import { Facts } from '../ui/values';
import { NewTriggerFields, TriggerFields } from './TriggerFields';
import { TYPES } from './When';

type Figures = Schemas['TriggerSummary'];

function useTrigger(name: string): Figures | undefined {
  const { data } = useQuery({
    queryKey: ['conversations', 'triggers'],
    meta: { topics: ['definitions'] },
    queryFn: () => allPages((page) => unwrap(api.GET('/triggers', { params: { query: page } }))),
  });
  return data?.find((trigger) => trigger.name === name);
}

function Activity({ name, saved, readOnly }: Form<'trigger'>) {
  const trigger = useTrigger(name);
  const setState = useSetState('trigger');
  if (!trigger || saved?.published == null) return null;
  const { fired, stopped, last_fired_at, last_stop, last_stopped_at, next_at } = trigger;
  const isPaused = saved.state === 'paused';
  const actions = (
    <>
      <ButtonLink to="/conversations" search={{ source: `trigger:${name}` }} variant="default" size="xs">
        See its conversations
      </ButtonLink>
      {!readOnly && (
        <Button
          variant="default"
          size="xs"
          leftSection={isPaused ? <IconPlayerPlay size={14} /> : <IconPlayerPause size={14} />}
          loading={setState.isPending}
          onClick={() => setState.mutate({ name, state: isPaused ? 'active' : 'paused' })}
        >
          {isPaused ? 'Resume' : 'Pause'}
        </Button>
      )}
    </>
  );
  return (
    <Section
      title="Activity"
      description={isPaused && 'What happens while it is paused never fires it.'}
      actions={actions}
    >
      <Facts
        items={[
          ['Fired', plural(fired, 'time')],
          last_fired_at != null && ['Last', <RelativeTime time={last_fired_at} />],
          next_at != null && ['Next', formatDateTime(next_at)],
        ]}
      />
      {last_stop && (
        <Alert
          color="yellow"
          title={`${plural(stopped, 'firing')} stopped`}
          icon={<IconAlertTriangle size={16} />}
        >
          The last was <RelativeTime time={last_stopped_at} />: {last_stop}.
        </Alert>
      )}
    </Section>
  );
}

function Figure({ name, of }: { name: string; of: (trigger: Figures) => ReactNode }) {
  const trigger = useTrigger(name);
  return trigger ? of(trigger) : '–';
}

const cellOf = (of: (trigger: Figures) => ReactNode) => (row: Summary) => <Figure name={row.name} of={of} />;

const TRIGGERS: Collection<'trigger'> = {
  kind: 'trigger',
  noun: 'trigger',
  users: 'Conversations',
  path: '/triggers',
  icon: IconBolt,
  description: 'What sets an agent to work by itself.',
  lesson:
    'Have an agent act when a catalog’s row changes, when a person does something, or on a schedule. Each firing is a conversation that you can inspect.',
  blank: { when: TYPES.record.blank(), agent: '', objective: '' },
  exampleName: 'new-tickets',
  fields: ['agent', 'objective', 'context', 'language', 'notify', 'identity', 'limits'],
  NewFields: NewTriggerFields,
  Fields: TriggerFields,
  Lead: Activity,
  columns: [
    { header: 'When', from: 'sm', cell: cellOf(({ type }) => TYPES[type as keyof typeof TYPES].label) },
    { header: 'Agent', from: 'sm', cell: cellOf(({ agent }) => agent) },
    { header: 'Fired', align: 'right', cell: cellOf(({ fired }) => formatNumber(fired)) },
    { header: 'Stopped', align: 'right', from: 'md', cell: cellOf(({ stopped }) => formatNumber(stopped)) },
    {
      header: 'Last fired',
      align: 'right',
      from: 'md',
      cell: cellOf(({ last_fired_at }) => <RelativeTime time={last_fired_at} />),
    },
  ],
};

export const Triggers = () => <CollectionList of={TRIGGERS} />;
export const Trigger = () => <ItemPage of={TRIGGERS} />;
