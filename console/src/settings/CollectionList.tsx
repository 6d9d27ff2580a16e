import { Button, Checkbox, Group, Text } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';

import { useCan } from '../api/session';
import { type Kind, useDefinitions } from '../definitions/hooks';
import { scopeToWrite } from '../definitions/kinds';
import { type Column, DataTable } from '../ui/DataTable';
import { capitalize } from '../ui/format';
import { RowLink } from '../ui/links';
import { Page, Toolbar } from '../ui/Page';
import { RelativeTime } from '../ui/RelativeTime';
import { matches, useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { AddDialog } from './AddDialog';
import { type Collection, pluralOf, type Summary } from './collection';
import classes from './settings.module.css';
import { Standing } from './Standing';

export const DESCRIPTION: Column<Summary> = {
  header: 'Description',
  from: 'sm',
  cell: ({ description }) => (
    <Text c="dimmed" lineClamp={1} className={classes.wrap}>
      {description || '–'}
    </Text>
  ),
};

const CHANGED: Column<Summary> = {
  header: 'Changed',
  align: 'right',
  width: 120,
  cell: ({ updated_at }) => <RelativeTime time={updated_at} />,
};

function Rows<K extends Kind>({ of, all }: { of: Collection<K>; all: Summary[] }) {
  const [{ q, archived }, setParams] = useSearchParams();
  const plural = pluralOf(of);
  const rows = all.filter(
    ({ state, name, description }) => (archived || state !== 'archived') && matches(q, name, description),
  );
  const name: Column<Summary> = {
    header: 'Name',
    width: '28%',
    cell: (row) => (
      <Group gap={8}>
        <RowLink to={`${of.path}/${row.name}` as string} className={classes.wrap}>
          {row.name}
        </RowLink>
        <Standing of={row} />
      </Group>
    ),
  };
  return (
    <>
      <Toolbar>
        <SearchBox label={`Search ${plural}`} />
        {all.some(({ state }) => state === 'archived') && (
          <Checkbox
            label="Show archived"
            size="xs"
            mx={4}
            checked={Boolean(archived)}
            onChange={(event) => setParams({ archived: event.currentTarget.checked ? '1' : null })}
          />
        )}
      </Toolbar>
      {rows.length > 0 ? (
        <DataTable
          label={capitalize(plural)}
          rows={rows}
          rowKey={(row) => row.name}
          columns={[name, ...(of.columns ?? [DESCRIPTION]), CHANGED]}
        />
      ) : (
        <NoMatch what={plural} onClear={() => setParams({ q: null, archived: '1' })} />
      )}
    </>
  );
}

/** With `?add=1`, the form of a new one is open. */
export function CollectionList<K extends Kind>({ of }: { of: Collection<K> }) {
  const [params, setParams] = useSearchParams();
  const query = useDefinitions(of.kind, { archived: true });
  const canWrite = useCan(scopeToWrite(of.kind));
  const open = () => setParams({ add: '1' });

  const add = canWrite && (
    <Button leftSection={<IconPlus size={16} />} onClick={open}>
      Add {of.noun}
    </Button>
  );
  const first = canWrite && (
    <Button variant="default" onClick={open}>
      Add the first {of.noun}
    </Button>
  );
  return (
    <Page title={capitalize(pluralOf(of))} description={of.description} actions={add}>
      {of.Overview && Boolean(query.data?.length) && <of.Overview />}
      <Loaded query={query}>
        {(all) =>
          all.length > 0 ? (
            <Rows of={of} all={all} />
          ) : (
            <EmptyState icon={of.icon} title={`No ${pluralOf(of)} yet`} action={first}>
              {of.lesson}
            </EmptyState>
          )
        }
      </Loaded>
      {canWrite && params.add && <AddDialog of={of} onClose={() => setParams({ add: null })} />}
    </Page>
  );
}
