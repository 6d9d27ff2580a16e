import { Badge, Group, Text } from '@mantine/core';

import { type Column, DataTable } from '../ui/DataTable';
import { RowLink } from '../ui/links';
import { RelativeTime } from '../ui/RelativeTime';
import type { Person } from './queries';
import { MEDIA } from './wording';

const plain = (text: string | null) => (
  <Text c="dimmed" lineClamp={1} style={{ overflowWrap: 'anywhere' }}>
    {text ?? '–'}
  </Text>
);

function Reach({ reachable }: Person) {
  if (reachable.length === 0) return plain(null);
  return (
    <Group gap={4}>
      {reachable.map((medium) => (
        <Badge key={medium} color="gray">
          {MEDIA[medium]}
        </Badge>
      ))}
    </Group>
  );
}

const NAME: Column<Person> = {
  header: 'Name',
  cell: ({ id, label }) => (
    <RowLink to="/people/$id" params={{ id }} lineClamp={1} style={{ overflowWrap: 'anywhere' }}>
      {label}
    </RowLink>
  ),
};
const EMAIL: Column<Person> = { header: 'Email', from: 'xs', cell: ({ email }) => plain(email) };
const REACH: Column<Person> = { header: 'Reachable by', from: 'sm', cell: Reach };

const ALL: Column<Person>[] = [
  NAME,
  EMAIL,
  { header: 'Phone', from: 'md', cell: ({ phone }) => plain(phone) },
  { header: 'External id', from: 'lg', cell: ({ external_id }) => plain(external_id) },
  REACH,
  { header: 'Changed', align: 'right', width: 120, cell: (row) => <RelativeTime time={row.updated_at} /> },
];

export function PeopleTable({ label, people, brief }: { label: string; people: Person[]; brief?: boolean }) {
  const columns = brief ? [NAME, EMAIL, REACH] : ALL;
  return <DataTable label={label} rows={people} rowKey={({ id }) => id} columns={columns} />;
}
