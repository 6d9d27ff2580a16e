import { Text } from '@mantine/core';

import { DataTable } from '../ui/DataTable';
import { sentence } from '../ui/format';
import { RowLink } from '../ui/links';
import { type DefinitionKey, pageOf } from './kinds';

function Name({ definition }: { definition: DefinitionKey }) {
  const page = pageOf(definition);
  return page ? <RowLink to={page}>{definition.name}</RowLink> : definition.name;
}

/** The definitions that refer to one. */
export function UsedBy({ keys }: { keys: DefinitionKey[] }) {
  if (keys.length === 0) return <Text c="dimmed">Nothing uses it yet.</Text>;
  return (
    <DataTable
      label="Used by"
      rows={keys}
      rowKey={({ kind, name }) => `${kind}/${name}`}
      columns={[
        { header: 'Name', cell: (key) => <Name definition={key} /> },
        { header: 'Kind', cell: ({ kind }) => sentence(kind), width: 160 },
      ]}
    />
  );
}
