import { Stack, Text, TextInput } from '@mantine/core';
import { IconChartPie } from '@tabler/icons-react';
import { keepPreviousData, useQuery } from '@tanstack/react-query';

import { unlessEmpty } from '../agents/agent';
import { api, unwrap } from '../api/client';
import { errorAt } from '../definitions/problems';
import { useFilterCheck } from '../filters/check';
import type { Collection, Summary } from '../settings/collection';
import { CollectionList, DESCRIPTION } from '../settings/CollectionList';
import type { Form } from '../settings/edits';
import { ItemPage } from '../settings/ItemPage';
import { ButtonLink } from '../ui/links';
import { useOutsideEdits } from '../ui/outsideEdits';
import { Section } from '../ui/Page';
import { AudienceInput } from './AudienceInput';
import { formatSize } from './AudienceSize';
import { PeopleTable } from './PeopleTable';
import { inSegment, useEstimate } from './queries';

function Rules({ name, body, change, problems }: Form<'segment'>) {
  const where = body.where || undefined;
  const [key, setWhere] = useOutsideEdits(where, (where) => change({ where: where ?? '' }));
  const fault = errorAt(problems, 'where');
  return (
    <>
      <TextInput
        label="Description"
        placeholder="Bought twice this quarter"
        value={body.description ?? ''}
        onChange={(event) => change({ description: unlessEmpty(event.currentTarget.value) })}
      />
      <AudienceInput key={key} label="Who is in it" own={name} value={where} onChange={setWhere} />
      {fault && (
        <Text role="alert" size="xs" c="var(--mantine-color-error)">
          {where ? fault : 'Give it at least one condition.'}
        </Text>
      )}
    </>
  );
}

/** As the form now stands, saved or not. */
function Members({ body }: Form<'segment'>) {
  const checked = useFilterCheck(body.where);
  const where = checked?.document;
  const { data } = useQuery({
    queryKey: ['definitions', 'members', where],
    queryFn: ({ signal }) => unwrap(api.POST('/audiences/sample', { body: { where }, signal })),
    enabled: Boolean(where),
    placeholderData: keepPreviousData,
  });
  if (!data?.people.length) return null;
  const all = checked?.text && (
    <ButtonLink to="/people" search={{ where: checked.text }} size="xs" variant="default">
      See all
    </ButtonLink>
  );
  return (
    <Section title="Newest members" actions={all}>
      <PeopleTable label="Newest members" people={data.people} brief />
    </Section>
  );
}

function Size({ segment: { name, published, state } }: { segment: Summary }) {
  const { data } = useEstimate(inSegment(name), published != null && state !== 'archived');
  return data ? formatSize(data) : '–';
}

const SEGMENTS: Collection<'segment'> = {
  kind: 'segment',
  noun: 'segment',
  users: 'Journeys',
  path: '/segments',
  icon: IconChartPie,
  description: 'Groups of people, by who they are and what they did. They are always current.',
  lesson:
    'Describe a group once, such as people who bought twice this quarter. Journeys can then start with it, or branch on it.',
  blank: { where: '' },
  exampleName: 'regulars',
  fields: ['where'],
  columns: [
    DESCRIPTION,
    { header: 'People', align: 'right', width: 140, cell: (row) => <Size segment={row} /> },
  ],
  NewFields: ({ nameField, ...form }) => (
    <>
      {nameField}
      <Rules {...form} />
    </>
  ),
  Fields: (form) => (
    <Stack>
      <Section
        title="Conditions"
        description="A value that is not set matches only “is blank” and the negative comparisons."
      >
        <Rules {...form} />
      </Section>
      <Members {...form} />
    </Stack>
  ),
};

export const Segments = () => <CollectionList of={SEGMENTS} />;
export const Segment = () => <ItemPage of={SEGMENTS} />;
