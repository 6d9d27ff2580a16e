import { Button, Center, Group, Select, Text } from '@mantine/core';
import { IconHistory, IconKey, IconTerminal2, IconUser } from '@tabler/icons-react';
import { keepPreviousData, useInfiniteQuery, useQuery } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../api/client';
import { type Column, DataTable } from '../ui/DataTable';
import { formatDateTime } from '../ui/format';
import { Toolbar } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { AdminPage } from './AdminPage';

type Entry = Schemas['AuditEntry'];

const PERIODS = [
  { value: '1', label: 'Last 24 hours' },
  { value: '7', label: 'Last 7 days' },
  { value: '30', label: 'Last 30 days' },
];

const COLUMNS: Column<Entry>[] = [
  {
    header: 'When',
    width: 190,
    cell: ({ at }) => (
      <Text component="time" dateTime={at} c="dimmed">
        {formatDateTime(at)}
      </Text>
    ),
  },
  { header: 'Who', width: '19%', cell: (entry) => <Actor entry={entry} /> },
  { header: 'Action', width: '24%', cell: ({ action }) => action },
  {
    header: 'On',
    cell: ({ target, detail }) => (
      <Text miw={220} style={{ overflowWrap: 'anywhere' }}>
        {target}{' '}
        <Text span c="dimmed">
          {target && detail && '· '}
          {detail}
        </Text>
      </Text>
    ),
  },
];

export function AuditPage() {
  return (
    <AdminPage
      title="Audit log"
      description="Who changed what, and when. It holds no secrets and no customer data."
    >
      <Filters />
      <Entries />
    </AdminPage>
  );
}

function Filters() {
  const [params, setParams] = useSearchParams();
  const facets = useQuery({
    queryKey: ['access', 'facets'],
    queryFn: () => unwrap(api.GET('/audit/facets')),
  }).data;
  const actors = facets?.actors.map(({ id, name }) => ({
    value: id,
    label: id === 'cli' ? 'Command line' : name,
  }));
  const bound = (param: string) => ({
    value: params[param] ?? null,
    onChange: (value: string | null) => setParams({ [param]: value }),
    clearable: true,
  });
  return (
    <Toolbar>
      <SearchBox label="Search the log" delay={300} />
      <Select aria-label="Who" placeholder="Anyone" w={170} searchable data={actors} {...bound('actor')} />
      <Select
        aria-label="Action"
        placeholder="Any action"
        w={220}
        searchable
        data={facets?.actions}
        {...bound('action')}
      />
      <Select aria-label="Period" placeholder="All time" w={150} data={PERIODS} {...bound('days')} />
    </Toolbar>
  );
}

function Entries() {
  const [{ q, actor, action, days }, setParams] = useSearchParams();
  const query = useInfiniteQuery({
    queryKey: ['access', 'audit', q, actor, action, days],
    queryFn({ pageParam: cursor }) {
      const isPeriod = PERIODS.some(({ value }) => value === days);
      const from = isPeriod ? new Date(Date.now() - Number(days) * 86_400_000).toISOString() : undefined;
      return unwrap(
        api.GET('/audit', { params: { query: { search: q?.trim(), actor, action, from, cursor } } }),
      );
    },
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
  });
  const none =
    q || actor || action || days ? (
      <NoMatch what="changes" onClear={() => setParams({ q: null, actor: null, action: null, days: null })} />
    ) : (
      <EmptyState icon={IconHistory} title="Nothing has changed yet">
        Each sign-in shows here, and each change to an agent, a catalog or a setting.
      </EmptyState>
    );

  return (
    <Loaded query={query}>
      {({ pages }) => {
        const rows = pages.flatMap((page) => page.items);
        if (rows.length === 0) return none;
        return (
          <>
            <DataTable label="Audit log" rows={rows} rowKey={(entry) => entry.id} columns={COLUMNS} />
            {query.hasNextPage && (
              <Center>
                <Button
                  variant="default"
                  loading={query.isFetchingNextPage}
                  onClick={() => void query.fetchNextPage()}
                >
                  Show older changes
                </Button>
              </Center>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Actor({ entry: { actor, actor_name } }: { entry: Entry }) {
  const Icon = actor === 'cli' ? IconTerminal2 : actor.startsWith('key:') ? IconKey : IconUser;
  return (
    <Group gap={6} wrap="nowrap" title={actor === 'cli' ? 'At the command line' : actor}>
      <Icon size={14} color="var(--mantine-color-dimmed)" style={{ flex: 'none' }} aria-hidden />
      <Text fw={500}>{actor_name}</Text>
    </Group>
  );
}
