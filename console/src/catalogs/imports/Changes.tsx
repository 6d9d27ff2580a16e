import { Badge, Text } from '@mantine/core';

import { DataTable } from '../../ui/DataTable';
import { formatValue, plural } from '../../ui/format';
import type { Report } from './imports';
import { Part } from './Part';

function Value({ value, dimmed }: { value: unknown; dimmed?: boolean }) {
  const text = formatValue(value);
  return (
    <Text c={dimmed || !text ? 'dimmed' : undefined} lineClamp={2} style={{ overflowWrap: 'anywhere' }}>
      {text || '–'}
    </Text>
  );
}

export function Changes({ report: { changed, changes } }: { report: Report }) {
  if (changes.length === 0) return null;
  const some = new Set(changes.map(({ id }) => id)).size < changed ? 'Here are the first changes. ' : '';
  return (
    <Part
      title={plural(changed, 'changed row')}
      description={`${some}Hand edits and agents’ values are kept.`}
    >
      <DataTable
        label="Changes"
        rows={changes}
        rowKey={({ id, column }) => JSON.stringify([id, column])}
        columns={[
          { header: 'Row', cell: ({ id }) => id },
          { header: 'Column', cell: ({ column }) => column },
          { header: 'Before', cell: ({ from }) => <Value value={from} dimmed /> },
          {
            header: 'In this file',
            cell: ({ to, edited }) => (
              <>
                <Value value={to} />
                {edited && <Badge color="blue">The hand edit stays</Badge>}
              </>
            ),
          },
        ]}
      />
    </Part>
  );
}
