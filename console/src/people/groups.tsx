import { Select, TextInput } from '@mantine/core';
import { IconMailCheck } from '@tabler/icons-react';

import { unlessEmpty } from '../agents/agent';
import { errorAt } from '../definitions/problems';
import type { Collection, Summary } from '../settings/collection';
import { CollectionList, DESCRIPTION } from '../settings/CollectionList';
import type { Form } from '../settings/edits';
import { ItemPage } from '../settings/ItemPage';
import { TextLink } from '../ui/links';
import { Section } from '../ui/Page';
import { formatSize } from './AudienceSize';
import { useEstimate } from './queries';
import { MEDIA, type Medium } from './wording';

function Group({ body, change, problems, saved }: Form<'subscription_group'>) {
  const text = (key: 'description' | 'api_id') => ({
    value: body[key] ?? '',
    error: errorAt(problems, key),
    onChange: (event: { currentTarget: { value: string } }) =>
      change({ [key]: unlessEmpty(event.currentTarget.value) }),
  });
  return (
    <>
      <Select
        label="Medium"
        description="People agree to a group on one medium, so this cannot be changed later."
        allowDeselect={false}
        disabled={saved?.published != null}
        data={Object.entries(MEDIA).map(([value, label]) => ({ value: value as Medium, label }))}
        value={body.medium}
        error={errorAt(problems, 'medium')}
        onChange={(medium) => medium && change({ medium })}
      />
      <TextInput label="Description" placeholder="New arrivals, every Thursday" {...text('description')} />
      <TextInput
        label="API id"
        description="API calls may use this in place of the name. Coming from Braze, paste the group’s id there."
        {...text('api_id')}
      />
    </>
  );
}

function Members({ group: { name } }: { group: Summary }) {
  const where = `groups contains "${name}"`;
  const { data } = useEstimate(where);
  return (
    data && (
      <TextLink to="/people" search={{ where }} aria-label={`${formatSize(data)} in ${name}`}>
        {formatSize(data)}
      </TextLink>
    )
  );
}

const GROUPS: Collection<'subscription_group'> = {
  kind: 'subscription_group',
  noun: 'subscription group',
  users: 'Messages',
  path: '/settings/subscription-groups',
  icon: IconMailCheck,
  description: 'Lists that people join and leave, such as a newsletter.',
  lesson:
    'A message in a group goes only to people who have joined it, and they can leave it without leaving your other messages.',
  blank: { medium: 'email' },
  exampleName: 'newsletter',
  fields: ['medium', 'description', 'api_id'],
  columns: [
    DESCRIPTION,
    { header: 'Members', align: 'right', width: 140, cell: (row) => <Members group={row} /> },
  ],
  NewFields: ({ nameField, ...form }) => (
    <>
      {nameField}
      <Group {...form} />
    </>
  ),
  Fields: (form) => (
    <Section title="Group">
      <Group {...form} />
    </Section>
  ),
};

export const Groups = () => <CollectionList of={GROUPS} />;
export const SubscriptionGroup = () => <ItemPage of={GROUPS} />;
