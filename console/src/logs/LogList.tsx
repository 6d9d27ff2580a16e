import { Box, Button, Group, Menu, Text } from '@mantine/core';
import { useFocusWithin } from '@mantine/hooks';
import {
  IconArrowUp,
  IconDownload,
  IconListDetails,
  IconPlayerPause,
  IconPlayerPlay,
} from '@tabler/icons-react';
import { useNavigate, useSearch } from '@tanstack/react-router';
import { useState } from 'react';

import { apiUrl } from '../api/client';
import { plural } from '../ui/format';
import { ButtonLink, TextLink } from '../ui/links';
import { Page } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { StateBadge } from '../ui/StateBadge';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { type Filters, isFiltered, NO_FILTERS, toQuery } from './filters';
import { LogFilters } from './LogFilters';
import classes from './logs.module.css';
import { RunTable } from './RunTable';
import { PAGE_SIZE, useIsScrolled, useTail } from './tail';

const FORMATS = { csv: 'CSV', xlsx: 'Excel (XLSX)', jsonl: 'JSON Lines' };

/** The cursor of the page before each that was visited. The API's cursors only lead onward. */
const pageBefore = new Map<string, string | undefined>();

function Export({ filters }: { filters: Filters }) {
  return (
    <Menu>
      <Menu.Target>
        <Button variant="default" leftSection={<IconDownload size={16} />}>
          Export
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>{isFiltered(filters) ? 'Every run that passes the filters' : 'Every run'}</Menu.Label>
        {Object.entries(FORMATS).map(([format, label]) => (
          <Menu.Item
            key={format}
            component="a"
            download
            href={apiUrl('/runs/export', { ...toQuery(filters), format })}
          >
            {label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

function Pager({ cursor, next }: { cursor?: string; next?: string | null }) {
  const navigate = useNavigate({ from: '/logs' });
  const go = (to: string | undefined) =>
    void navigate({ search: (search: object) => ({ ...search, cursor: to }) });
  if (!cursor && !next) return null;
  const older = () => {
    if (next) pageBefore.set(next, cursor);
    go(next ?? undefined);
  };
  return (
    <Group gap={8} justify="flex-end">
      <Button variant="default" disabled={!cursor} onClick={() => go(undefined)}>
        Newest
      </Button>
      {cursor && pageBefore.has(cursor) && (
        <Button variant="default" onClick={() => go(pageBefore.get(cursor))}>
          Newer
        </Button>
      )}
      <Button variant="default" disabled={!next} onClick={older}>
        Older
      </Button>
    </Group>
  );
}

function NoRuns() {
  const agents = (
    <ButtonLink to="/agents" variant="default">
      Go to agents
    </ButtonLink>
  );
  return (
    <EmptyState icon={IconListDetails} title="No runs yet" action={agents}>
      Each time an agent runs, it shows here at once, with exactly what was sent and what came back. Try an
      agent in its editor to see the first.
    </EmptyState>
  );
}

export function LogList() {
  const { cursor, ...filters } = useSearch({ from: '/app/logs' });
  const [, setParams] = useSearchParams();
  const [paused, setPaused] = useState(false);
  const [pointing, setPointing] = useState(false);
  const { ref, focused } = useFocusWithin();
  const scrolled = useIsScrolled();
  const tail = useTail(filters, cursor, paused || pointing || focused || scrolled);
  const runNumber = /^\s*#?(\d{1,18})\s*$/.exec(filters.subject ?? '')?.[1];

  const actions = (
    <>
      {!cursor && (
        <Button
          variant="default"
          leftSection={paused ? <IconPlayerPlay size={16} /> : <IconPlayerPause size={16} />}
          onClick={() => setPaused(!paused)}
        >
          {paused ? 'Resume' : 'Pause'}
        </Button>
      )}
      <Export filters={filters} />
    </>
  );
  const none =
    isFiltered(filters) || cursor ? (
      <NoMatch what="runs" onClear={() => setParams(NO_FILTERS)} />
    ) : (
      <NoRuns />
    );

  return (
    <Page
      title="Logs"
      width="full"
      badges={!cursor && <StateBadge state={paused ? 'paused' : 'live'} />}
      actions={actions}
    >
      <LogFilters seen={tail.data?.items ?? []} />
      {runNumber && (
        <Text c="dimmed">
          Below are the runs about the subject {filters.subject}. Or{' '}
          <TextLink to="/logs/$id" params={{ id: runNumber }}>
            open run {runNumber}
          </TextLink>
          .
        </Text>
      )}
      <Box
        ref={ref}
        className={classes.runs}
        onPointerEnter={() => setPointing(true)}
        onPointerLeave={() => setPointing(false)}
      >
        {tail.arrived > 0 && !cursor && (
          <div className={classes.arrived}>
            <Button
              size="xs"
              radius="xl"
              leftSection={<IconArrowUp size={14} />}
              onClick={(event) => {
                event.currentTarget.blur();
                tail.catchUp();
                scrollTo({ top: 0 });
              }}
            >
              {tail.arrived === PAGE_SIZE ? `${PAGE_SIZE}+ new runs` : plural(tail.arrived, 'new run')}
            </Button>
          </div>
        )}
        <Loaded query={tail}>{({ items }) => (items.length > 0 ? <RunTable runs={items} /> : none)}</Loaded>
      </Box>
      <Pager cursor={cursor} next={tail.data?.next_cursor} />
    </Page>
  );
}
