// A set's cases, however they got there.
import { Anchor, Badge, Button, Group, Text } from '@mantine/core';
import { IconChecklist, IconMessages, IconPlus } from '@tabler/icons-react';
import { useState } from 'react';

import type { Form } from '../settings/edits';
import { DataTable } from '../ui/DataTable';
import { FileChooser } from '../ui/FileChooser';
import { plural } from '../ui/format';
import { TextLink } from '../ui/links';
import { Toolbar } from '../ui/Page';
import { matches, useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { ShowMore } from '../ui/ShowMore';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { CaseDialog, type Row } from './CaseDialog';
import { ImportDialog } from './ImportDialog';
import { useStoredCases, useTestSets } from './queries';
import classes from './testsets.module.css';
import { expectationOf, isSimulation, titleOf } from './wording';

function Source({ id, run }: Row) {
  if (!run) return id ? 'Imported' : 'Typed';
  return (
    <TextLink to="/logs/$id" params={{ id: run }}>
      Run {run}
    </TextLink>
  );
}

function Table({ rows, onOpen }: { rows: Row[]; onOpen: (row: Row) => void }) {
  const title = (row: Row) => (
    <Group gap={8} wrap="nowrap">
      <Anchor component="button" data-row-link className={classes.opener} onClick={() => onOpen(row)}>
        {titleOf(row.case)}
      </Anchor>
      {isSimulation(row.case) && <Badge color="blue">Simulation</Badge>}
      {row.case.language && <Badge>{row.case.language}</Badge>}
    </Group>
  );
  const expectation = (row: Row) => (
    <Text c="dimmed" truncate>
      {expectationOf(row.case) || 'What the set asks of every case'}
    </Text>
  );
  return (
    <div className={classes.fixed}>
      <DataTable
        label="Cases"
        rows={rows}
        rowKey={({ id, place }) => id ?? `typed-${place}`}
        columns={[
          { header: 'Case', cell: title },
          { header: 'Expects', from: 'xs', width: '38%', cell: expectation },
          { header: 'From', from: 'sm', width: 110, cell: (row) => <Source {...row} /> },
        ]}
      />
    </div>
  );
}

export function Cases({ name, saved, readOnly }: Form<'test_set'>) {
  const [{ q }, setParams] = useSearchParams();
  const stored = useStoredCases(name, q);
  const total = useTestSets().data?.find((set) => set.name === name)?.cases;
  const [open, setOpen] = useState<Row>();
  if (!saved) return null;

  const all = saved.body.cases ?? [];
  const typed = all
    .map((one, place) => ({ case: one, place }))
    .filter((row) => matches(q, JSON.stringify(row.case)));
  const tools = !readOnly && (
    <>
      <FileChooser into={name}>
        {(file, close) => (
          <ImportDialog name={name} stored={(total ?? 0) - all.length} file={file} onClose={close} />
        )}
      </FileChooser>
      <Button
        variant="default"
        leftSection={<IconMessages size={16} />}
        onClick={() => setOpen({ case: { scenario: '', rubric: [''] } })}
      >
        Add a simulation
      </Button>
      <Button variant="default" leftSection={<IconPlus size={16} />} onClick={() => setOpen({ case: {} })}>
        Add a case
      </Button>
    </>
  );
  const none = q ? (
    <NoMatch what="cases" onClear={() => setParams({ q: null })} />
  ) : (
    <EmptyState icon={IconChecklist} title="No cases yet">
      A case is an input with what should come of it. Type some, drop in a spreadsheet, or save a real run
      from its page in the logs. In a simulation, a model plays the customer.
    </EmptyState>
  );

  return (
    <>
      <Toolbar end={tools}>
        <SearchBox label="Search cases" delay={300} />
        {Boolean(total) && <Text c="dimmed">{plural(total ?? 0, 'case')}</Text>}
      </Toolbar>
      <Loaded query={stored}>
        {(rows) =>
          typed.length + rows.length > 0 ? <Table rows={[...typed, ...rows]} onOpen={setOpen} /> : none
        }
      </Loaded>
      <ShowMore query={stored} />
      {open && <CaseDialog set={saved} row={open} readOnly={readOnly} onClose={() => setOpen(undefined)} />}
    </>
  );
}
