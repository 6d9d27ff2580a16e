import { Stack } from '@mantine/core';
import { IconBooks } from '@tabler/icons-react';

import type { Collection } from '../settings/collection';
import { CollectionList, DESCRIPTION } from '../settings/CollectionList';
import type { Form } from '../settings/edits';
import { ItemPage } from '../settings/ItemPage';
import { formatNumber } from '../ui/format';
import { Section } from '../ui/Page';
import { Documents } from './Documents';
import { Playground } from './Playground';
import { useStatus } from './queries';
import { Content, Searching } from './SourceFields';
import { Sync, SyncBadge } from './Sync';

function Lead({ name, saved }: Form<'knowledge_source'>) {
  const status = useStatus(name);
  const published = saved?.published_body ?? saved?.body;
  if (!status || !published) return null;
  return (
    <>
      <Sync status={status} />
      {!status.catalog && <Documents source={name} />}
      <Playground status={status} spec={published} />
    </>
  );
}

function Origin({ name }: { name: string }) {
  const status = useStatus(name);
  return status ? (status.catalog ?? 'Documents') : '–';
}

function Items({ name }: { name: string }) {
  return formatNumber(useStatus(name)?.items);
}

function State({ name }: { name: string }) {
  const status = useStatus(name);
  return status ? <SyncBadge status={status} /> : '–';
}

const SOURCES: Collection<'knowledge_source'> = {
  kind: 'knowledge_source',
  noun: 'knowledge source',
  path: '/knowledge',
  icon: IconBooks,
  description: 'What agents can look things up in, by meaning as well as by words.',
  lesson:
    'Point one at a catalog, such as your FAQ, or upload documents to it. Give it to an agent, and that agent searches it and cites what it found.',
  blank: {},
  exampleName: 'help',
  fields: ['description', 'catalog', 'fields', 'details', 'where', 'model', 'results'],
  columns: [
    DESCRIPTION,
    { header: 'Searches', from: 'md', cell: ({ name }) => <Origin name={name} /> },
    { header: 'Items', align: 'right', width: 90, cell: ({ name }) => <Items name={name} /> },
    { header: 'Sync', width: 130, cell: ({ name }) => <State name={name} /> },
  ],
  NewFields: ({ nameField, ...form }) => (
    <>
      {nameField}
      <Content {...form} />
    </>
  ),
  Lead,
  Fields: (form) => (
    <Stack>
      <Section title="Content">
        <Content {...form} />
      </Section>
      <Section title="Searching">
        <Searching {...form} />
      </Section>
    </Stack>
  ),
};

export const Sources = () => <CollectionList of={SOURCES} />;
export const Source = () => <ItemPage of={SOURCES} />;
