// Who is in a journey, and who has been.
import { Select, Text } from '@mantine/core';
import { IconUsers } from '@tabler/icons-react';

import { PersonPicker } from '../../people/PersonPicker';
import { type Column, DataTable } from '../../ui/DataTable';
import { sentence } from '../../ui/format';
import { RowLink } from '../../ui/links';
import { Toolbar } from '../../ui/Page';
import { RelativeTime } from '../../ui/RelativeTime';
import { useSearchParams } from '../../ui/search';
import { ShowMore } from '../../ui/ShowMore';
import { EmptyState, Loaded, NoMatch } from '../../ui/states';
import { type Entry, useEntries } from '../queries';
import { ENTRY_STATES, EntryState } from './EntryState';

function Whereabouts({ step, until, state }: Entry) {
  if (state !== 'active' || !step) return <Text c="dimmed">–</Text>;
  return (
    <Text>
      {sentence(step)}
      {until && (
        <Text span c="dimmed">
          {' '}
          · moves on <RelativeTime time={until} />
        </Text>
      )}
    </Text>
  );
}

/** `first` is what names a row, and leads to the person's path. */
export const entryColumns = (header: string, first: 'label' | 'journey'): Column<Entry>[] => [
  {
    header,
    cell: (entry) => (
      <RowLink to="/journeys/$name" params={{ name: entry.journey }} search={{ entry: entry.id }}>
        {entry[first]}
      </RowLink>
    ),
  },
  { header: 'State', cell: (entry) => <EntryState entry={entry} /> },
  { header: 'At', from: 'sm', cell: Whereabouts },
  {
    header: 'Entered',
    from: 'xs',
    align: 'right',
    cell: ({ entered_at }) => <RelativeTime time={entered_at} />,
  },
];

export function Entries({ name, steps }: { name: string; steps: string[] }) {
  const [{ profile, state, step }, setParams] = useSearchParams();
  const entries = useEntries(name, { profile, step, state: state as Entry['state'] | undefined });
  const filter = (param: string, value: string | undefined) => ({
    'aria-label': sentence(param),
    placeholder: `Any ${param}`,
    w: 170,
    clearable: true,
    value: value ?? null,
    onChange: (picked: string | null) => setParams({ [param]: picked }),
  });

  return (
    <>
      <Toolbar>
        <PersonPicker
          aria-label="Person"
          w={260}
          clearable
          value={profile}
          onChange={(id) => setParams({ profile: id })}
        />
        <Select {...filter('state', state)} data={ENTRY_STATES} />
        <Select
          {...filter('step', step)}
          data={[...new Set([...steps, ...(step ? [step] : [])])].map((id) => ({
            value: id,
            label: sentence(id),
          }))}
        />
      </Toolbar>
      <Loaded query={entries}>
        {(rows) =>
          rows.length > 0 ? (
            <DataTable
              label="People"
              rows={rows}
              rowKey={({ id }) => id}
              columns={[
                ...entryColumns('Person', 'label'),
                { header: 'Version', from: 'md', align: 'right', cell: ({ version }) => version },
              ]}
            />
          ) : profile || state || step ? (
            <NoMatch what="people" onClear={() => setParams({ profile: null, state: null, step: null })} />
          ) : (
            <EmptyState icon={IconUsers} title="Nobody has entered yet">
              Once the journey is live, each person who enters is listed here, with the path that they took.
            </EmptyState>
          )
        }
      </Loaded>
      <ShowMore query={entries} />
    </>
  );
}
