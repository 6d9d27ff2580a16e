import { Group } from '@mantine/core';
import { IconSend } from '@tabler/icons-react';

import { MEDIA } from '../people/wording';
import type { Collection } from '../settings/collection';
import { CollectionList } from '../settings/CollectionList';
import { ItemPage } from '../settings/ItemPage';
import { TextLink } from '../ui/links';
import { StateBadge } from '../ui/StateBadge';
import { ChannelFields, NewChannelFields } from './ChannelFields';
import { ChannelLead } from './ChannelLead';
import { useChannel } from './queries';
import { TYPES } from './types';

function Type({ name }: { name: string }) {
  const channel = useChannel(name);
  if (!channel) return '–';
  const medium = channel.type === 'web' ? TYPES.web.label : MEDIA[channel.medium];
  return (
    <Group gap={8}>
      {channel.type === 'sandbox' ? `${medium}, in a sandbox` : medium}
      {channel.problem && (
        <StateBadge state="faulty" color="yellow">
          Needs attention
        </StateBadge>
      )}
    </Group>
  );
}

function Traffic({ name }: { name: string }) {
  const isWeb = useChannel(name)?.type === 'web';
  return (
    <TextLink to={isWeb ? '/chats' : '/deliveries'} search={{ channel: name }}>
      See its {isWeb ? 'chats' : 'deliveries'}
    </TextLink>
  );
}

const CHANNELS: Collection<'channel'> = {
  kind: 'channel',
  noun: 'channel',
  users: 'Journeys',
  path: '/settings/channels',
  icon: IconSend,
  description: 'The ways in which journeys reach people, and customers reach agents.',
  lesson:
    'Start with a sandbox, which needs no account and keeps its messages in the console. Then add email, SMS, push, a webhook, an in-app feed or a web chat.',
  blank: { type: 'sandbox' },
  suggestName: ({ type }) => TYPES[type].name,
  exampleName: 'email',
  fields: Object.values(TYPES).flatMap(({ fields }) => fields.map(({ key }) => key)),
  NewFields: NewChannelFields,
  Fields: ChannelFields,
  Lead: ChannelLead,
  columns: [
    { header: 'Sends', cell: ({ name }) => <Type name={name} /> },
    {
      header: 'Deliveries',
      hideHeader: true,
      from: 'sm',
      cell: ({ name }) => <Traffic name={name} />,
    },
  ],
};

export const Channels = () => <CollectionList of={CHANNELS} />;
export const Channel = () => <ItemPage of={CHANNELS} />;
