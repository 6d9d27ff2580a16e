// A catalog's rows: the toolbar that narrows them, the grid, and the panel of one.
import { Button, Loader } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { IconArrowsSort, IconColumns3, IconPlus, IconSparkles, IconTable, IconX } from '@tabler/icons-react';
import { type ReactNode, useMemo, useState } from 'react';

import { useCan } from '../../api/session';
import { FilterButton } from '../../filters/FilterButton';
import { Toolbar } from '../../ui/Page';
import { useSearchParams } from '../../ui/search';
import { SearchBox } from '../../ui/SearchBox';
import { EmptyState, Loaded, NoMatch } from '../../ui/states';
import { type Catalog, columnsAround } from '../catalog';
import { Grid } from '../grid/Grid';
import { CELL_STATES } from './cellStates';
import { NewRowPanel, RowPanel } from './RowPanel';
import { EVERY_ROW, useFirstPage, useView } from './view';

/** From this size on, a search takes long enough to wait for the whole word. */
const LARGE_CATALOG_ROWS = 50_000;

function Clearable({ text, icon, onClear }: { text: string; icon: ReactNode; onClear: () => void }) {
  return (
    <Button
      variant="light"
      maw={320}
      aria-label={`${text}. Clear`}
      leftSection={icon}
      rightSection={<IconX size={14} />}
      onClick={onClear}
    >
      {text}
    </Button>
  );
}

export function Rows({ catalog }: { catalog: Catalog }) {
  const canWrite = useCan('catalogs:write');
  const [{ row, only }, setParams] = useSearchParams();
  const view = useView();
  const head = useFirstPage(catalog.name, view);
  const [filtering, setFiltering] = useState<{ startOn?: string }>();
  const [adding, newRow] = useDisclosure();
  const { field, state, sort, descending } = view;

  const focused = catalog.fields.find(({ name }) => name === only);
  const inGrid = useMemo(
    () => (focused ? { ...catalog, columns: columnsAround(catalog, focused) } : catalog),
    [catalog, focused],
  );

  const add = canWrite && (
    <Button variant="default" leftSection={<IconPlus size={16} />} onClick={newRow.open}>
      Add row
    </Button>
  );

  return (
    <>
      <Toolbar end={add}>
        <SearchBox label="Search rows" delay={catalog.items >= LARGE_CATALOG_ROWS ? 500 : undefined} />
        <FilterButton
          fields={catalog.columns}
          noun="Column"
          startOn={filtering?.startOn}
          value={view.filter ?? ''}
          onChange={(filter) => setParams({ filter })}
          opened={filtering !== undefined}
          onOpenedChange={(opened) => setFiltering(opened ? {} : undefined)}
        />
        {state && (
          <Clearable
            text={`${CELL_STATES[state].label} in ${field ?? 'any field'}`}
            icon={<IconSparkles size={16} />}
            onClear={() => setParams({ field: null, state: null })}
          />
        )}
        {focused && (
          <Clearable
            text={`Only the columns of ${focused.name}`}
            icon={<IconColumns3 size={16} />}
            onClear={() => setParams({ only: null })}
          />
        )}
        {sort && (
          <Clearable
            text={`Sorted by ${sort}${descending ? ', descending' : ''}`}
            icon={<IconArrowsSort size={16} />}
            onClear={() => setParams({ sort: null, order: null })}
          />
        )}
        {head.isPlaceholderData && <Loader size={16} role="status" aria-label="Loading" />}
      </Toolbar>
      <Loaded query={head}>
        {(page) =>
          page.total > 0 ? (
            <Grid
              catalog={inGrid}
              head={page}
              behind={head.isPlaceholderData}
              onFilter={(startOn) => setFiltering({ startOn })}
            />
          ) : catalog.items > 0 ? (
            <NoMatch what="rows" onClear={() => setParams(EVERY_ROW)} />
          ) : (
            <EmptyState icon={IconTable} color="gray" title="No rows yet">
              {canWrite ? 'Drop a file on this page, or add a row.' : 'An editor can import a file.'}
            </EmptyState>
          )
        }
      </Loaded>
      {row && <RowPanel key={row} catalog={catalog} id={row} onClose={() => setParams({ row: null })} />}
      {adding && (
        <NewRowPanel catalog={catalog} onAdded={({ id }) => setParams({ row: id })} onClose={newRow.close} />
      )}
    </>
  );
}
