// What the rows of a file come to.
import { Paper, SimpleGrid, Text } from '@mantine/core';

import { Part } from '../../catalogs/imports/Part';
import { DataTable } from '../../ui/DataTable';
import { errorMessage, formatNumber, formatValue, plural } from '../../ui/format';
import { Facts } from '../../ui/values';
import type { Report } from './imports';

const MOST_FAULTS = 10;

function factsOf([name, value]: [string, unknown]): [string, string][] {
  if (name !== 'subscription_groups' || !Array.isArray(value)) return [[name, formatValue(value)]];
  const choices = value as Record<string, unknown>[];
  return choices.map((one) => [
    `Group ${formatValue(one.subscription_group_id)}`,
    formatValue(one.subscription_state),
  ]);
}

export function Sample({ report: { sample } }: { report: Report }) {
  if (sample.length === 0) return null;
  return (
    <Part title="Preview" description="The first people, as they will be written.">
      <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="sm">
        {sample.slice(0, 2).map((person, index) => (
          <Paper key={index} withBorder p="sm">
            <Facts items={Object.entries(person).flatMap(factsOf)} />
          </Paper>
        ))}
      </SimpleGrid>
    </Part>
  );
}

export function Faults({ report: { faults, rejected, dropped } }: { report: Report }) {
  if (faults.length === 0) return null;
  const worstFirst = faults.toSorted((a, b) => Number(b.is_rejected) - Number(a.is_rejected));
  const shown = worstFirst.slice(0, MOST_FAULTS).map((fault, index) => ({ ...fault, index }));
  const counts = [rejected > 0 && plural(rejected, 'row'), dropped > 0 && plural(dropped, 'value')];
  const some = shown.length < rejected + dropped ? `Here are ${shown.length} of them. ` : '';
  return (
    <Part
      title={`${counts.filter(Boolean).join(' and ')} left out`}
      description={`${some}You can mend the file and import it again.`}
    >
      <DataTable
        label="Left out"
        rows={shown}
        rowKey={({ index }) => index}
        columns={[
          { header: 'Line', width: 70, cell: ({ line }) => formatNumber(line) },
          {
            header: 'Left out',
            width: 110,
            cell: ({ is_rejected }) => (is_rejected ? 'The row' : 'One value'),
          },
          {
            header: 'Reason',
            cell: ({ reason }) => <Text style={{ overflowWrap: 'anywhere' }}>{errorMessage(reason)}</Text>,
          },
        ]}
      />
    </Part>
  );
}
