import { Badge, Group, Select, Text } from '@mantine/core';
import { IconPlus, IconRoute } from '@tabler/icons-react';

import type { Schemas } from '../api/client';
import { useCan } from '../api/session';
import { type Column, DataTable } from '../ui/DataTable';
import { formatNumber, formatPercent, sentence } from '../ui/format';
import { ButtonLink, RowLink } from '../ui/links';
import { Page, Toolbar } from '../ui/Page';
import { matches, useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { JourneyMenu, JourneyStatus } from './JourneyMenu';
import { useJourneys } from './queries';

type Row = Schemas['JourneySummary'];

const STATUSES = ['live', 'draft', 'paused', 'archived'].map((value) => ({ value, label: sentence(value) }));

function Name({ name, description, is_campaign }: Row) {
  return (
    <div>
      <Group gap={8}>
        <RowLink to="/journeys/$name" params={{ name }} style={{ overflowWrap: 'anywhere' }}>
          {name}
        </RowLink>
        {is_campaign && <Badge>Campaign</Badge>}
      </Group>
      <Text size="xs" c="dimmed" lineClamp={1} style={{ overflowWrap: 'anywhere' }}>
        {description}
      </Text>
    </div>
  );
}

const count = (people: number) => <Text c={people > 0 ? undefined : 'dimmed'}>{formatNumber(people)}</Text>;

function Converted({ converted, entered }: Row) {
  if (converted === 0) return count(0);
  return (
    <>
      {count(converted)}
      <Text size="xs" c="dimmed">
        {formatPercent(converted / entered)}
      </Text>
    </>
  );
}

const COLUMNS: Column<Row>[] = [
  { header: 'Journey', cell: Name },
  { header: 'Status', cell: ({ state, has_draft }) => <JourneyStatus status={state} hasDraft={has_draft} /> },
  {
    header: 'Trigger',
    from: 'md',
    cell: ({ entry }) => <Text c="dimmed">{entry === 'api' ? 'API' : sentence(entry ?? '')}</Text>,
  },
  { header: 'Entered', align: 'right', from: 'xs', cell: ({ entered }) => count(entered) },
  { header: 'In it now', align: 'right', from: 'sm', cell: ({ active }) => count(active) },
  { header: 'Converted', align: 'right', from: 'sm', cell: Converted },
  {
    header: 'Actions',
    hideHeader: true,
    width: 52,
    cell: ({ name, state }) => <JourneyMenu name={name} status={state} />,
  },
];

function Journeys({ journeys }: { journeys: Row[] }) {
  const [{ q, status }, setParams] = useSearchParams();
  const shown = journeys.filter(
    ({ name, description, state }) =>
      (status ? state === status : state !== 'archived') && matches(q, name, description),
  );
  return (
    <>
      <Toolbar>
        <SearchBox label="Search journeys" />
        <Select
          aria-label="Status"
          placeholder="Any status"
          w={140}
          clearable
          data={STATUSES}
          value={status ?? null}
          onChange={(picked) => setParams({ status: picked })}
        />
      </Toolbar>
      {shown.length > 0 ? (
        <DataTable label="Journeys" rows={shown} rowKey={({ name }) => name} columns={COLUMNS} />
      ) : q || status ? (
        <NoMatch what="journeys" onClear={() => setParams({ q: null, status: null })} />
      ) : (
        <EmptyState icon={IconRoute} color="gray" title="Every journey is archived">
          Choose the status Archived to see them.
        </EmptyState>
      )}
    </>
  );
}

export function JourneyList() {
  const canWrite = useCan('definitions:write');
  const journeys = useJourneys();
  const create = canWrite && (
    <ButtonLink to="/journeys/new" leftSection={<IconPlus size={16} />}>
      New journey
    </ButtonLink>
  );
  return (
    <Page
      title="Journeys"
      description="Reach each person at the right moment, with agents that write and decide."
      actions={journeys.data?.length !== 0 && create}
    >
      <Loaded query={journeys}>
        {(all) =>
          all.length > 0 ? (
            <Journeys journeys={all} />
          ) : (
            <EmptyState icon={IconRoute} title="No journeys yet" action={create}>
              A journey takes each person through steps: wait a day, ask an agent, pick a path, send a
              message. A campaign is a journey of one message.
            </EmptyState>
          )
        }
      </Loaded>
    </Page>
  );
}
