// Beside a transcript: where the chat stands, and who the customer is.
import { Select, Stack, Text } from '@mantine/core';

import { useCan } from '../api/session';
import shared from '../conversations/conversations.module.css';
import { languageName } from '../conversations/fields';
import { Entries } from '../people/profile/Timeline';
import { attributeFacts } from '../people/wording';
import { formatMoney, formatNumber, formatValue } from '../ui/format';
import { TextLink } from '../ui/links';
import { Section } from '../ui/Page';
import { RelativeTime } from '../ui/RelativeTime';
import { StateBadge } from '../ui/StateBadge';
import { Facts } from '../ui/values';
import { useAssign, useInbox } from './queries';
import { CAUSES, type Detail, MEDIA } from './wording';

function Assignee({ chat: { id, assignee } }: { chat: Detail }) {
  const staff = useInbox().data?.staff ?? [];
  const assign = useAssign(id);
  const names = new Map([...staff, ...(assignee ? [assignee] : [])].map((one) => [one.id, one.name]));
  return (
    <Select
      label="Assigned to"
      placeholder="Nobody"
      searchable
      clearable
      allowDeselect={false}
      nothingFoundMessage="Nobody has that name"
      data={[...names].map(([value, label]) => ({ value, label }))}
      value={assignee?.id ?? null}
      onChange={(to) => assign.mutate(to)}
    />
  );
}

function Standing({ chat }: { chat: Detail }) {
  const { state, handoff, assignee, channel, medium, agent, workflow, language } = chat;
  const canAssign = useCan('inbox:write') && state !== 'closed' && !chat.is_preview;
  const isBuilder = useCan('definitions:read');
  const link = (list: string, name: string) =>
    isBuilder ? <TextLink to={`${list}/${name}` as string}>{name}</TextLink> : name;
  return (
    <Section title="Details">
      {handoff && (
        <div>
          <Text fw={500}>{CAUSES[handoff.cause]}</Text>
          <Text c="dimmed" className={shared.said}>
            {handoff.reason}
          </Text>
        </div>
      )}
      {canAssign && <Assignee chat={chat} />}
      <Facts
        items={[
          !canAssign && assignee != null && ['Assigned to', assignee.name],
          [MEDIA[medium], link('/settings/channels', channel)],
          ['Agent', link('/agents', agent)],
          !!workflow && ['Workflow', link('/workflows', workflow)],
          language != null && ['Language', languageName(language)],
          ['Started', <RelativeTime time={chat.created_at} />],
          isBuilder && ['Turns', formatNumber(chat.turns)],
          isBuilder && ['Cost', formatMoney(chat.cost)],
        ]}
      />
    </Section>
  );
}

function Customer({ chat: { person, is_verified } }: { chat: Detail }) {
  const profile = useCan('people:read') && person && (
    <TextLink to="/people/$id" params={{ id: person.id }} w="fit-content">
      Open their profile
    </TextLink>
  );
  const verified = (
    <StateBadge state={is_verified ? 'verified' : 'not_verified'} color={is_verified ? 'green' : 'gray'} />
  );
  return (
    <Section title="Customer" actions={verified}>
      {!is_verified && <Text c="dimmed">Nothing proves who this is, so share no account’s details.</Text>}
      {person && (
        <Facts
          items={[
            person.external_id != null && ['External id', person.external_id],
            ...Object.values(attributeFacts(person.attributes)).flat(),
          ]}
        />
      )}
      {profile}
    </Section>
  );
}

export function About({ chat }: { chat: Detail }) {
  // The transcript has the messages.
  const activity = chat.person?.activity.filter(({ name }) => !name.startsWith('message_')) ?? [];
  return (
    <Stack role="group" aria-label="About this chat" tabIndex={0} className={shared.side}>
      <Standing chat={chat} />
      <Customer chat={chat} />
      {Object.keys(chat.attributes).length > 0 && (
        <Section title="Collected by the agent">
          <Facts items={Object.entries(chat.attributes).map(([name, value]) => [name, formatValue(value)])} />
        </Section>
      )}
      {activity.length > 0 && (
        <Section title="Recent activity">
          <Entries entries={activity} />
        </Section>
      )}
    </Stack>
  );
}
