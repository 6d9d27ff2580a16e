import { ActionIcon, Group, Select, Stack, Text, TextInput } from '@mantine/core';
import { IconChevronLeft, IconChevronRight, IconSearch } from '@tabler/icons-react';

import { formatNumber, formatValue } from '../../ui/format';
import { TextLink } from '../../ui/links';
import { ErrorAlert, Loading } from '../../ui/states';
import { Facts } from '../../ui/values';
import type { Sample } from './useSample';

/** `wanted` are the names that the agent reads. With none, it gets the whole row. */
function Row({ sample, wanted }: { sample: Sample; wanted: string[] }) {
  const { rows, place, input, choose } = sample;
  if (!rows.data) return rows.error ? <ErrorAlert error={rows.error} /> : <Loading rows={2} />;
  const { items, total } = rows.data;
  if (items.length === 0)
    return <Text c="dimmed">{sample.search ? 'No row matches.' : 'It has no rows.'}</Text>;

  const values = Object.entries(input ?? {});
  const read = values.filter(([column]) =>
    wanted.some((name) => name.toLowerCase() === column.toLowerCase()),
  );
  const shown = read.length > 0 ? read : values;
  return (
    <>
      <Facts
        items={shown.map(([column, value]) => [
          column,
          <Text lineClamp={3}>{formatValue(value) || '–'}</Text>,
        ])}
      />
      <Group gap={4}>
        <Text size="xs" c="dimmed" flex={1}>
          Row {place + 1} of {formatNumber(total)}
          {place === items.length - 1 && total > items.length && '. Search to reach the others.'}
        </Text>
        <ActionIcon
          variant="default"
          aria-label="Previous row"
          disabled={place === 0}
          onClick={() => choose({ place: place - 1 })}
        >
          <IconChevronLeft size={16} />
        </ActionIcon>
        <ActionIcon
          variant="default"
          aria-label="Next row"
          disabled={place === items.length - 1}
          onClick={() => choose({ place: place + 1 })}
        >
          <IconChevronRight size={16} />
        </ActionIcon>
      </Group>
    </>
  );
}

export function RowPicker({ sample, wanted }: { sample: Sample; wanted: string[] }) {
  const { catalog, catalogs, feeds, search = '', choose } = sample;
  if (!catalog) {
    return (
      <Text c="dimmed">
        There are no catalogs yet. <TextLink to="/catalogs">Import a file</TextLink> to try the agent on real
        rows.
      </Text>
    );
  }
  return (
    <Stack gap="sm">
      <Group gap={8} grow>
        <Select
          aria-label="Catalog"
          data={catalogs}
          value={catalog.name}
          allowDeselect={false}
          onChange={(picked) => choose({ catalog: picked ?? undefined, columns: {}, search: '', place: 0 })}
        />
        <TextInput
          aria-label="Find a row"
          placeholder="Find a row"
          leftSection={<IconSearch size={15} aria-hidden />}
          value={search}
          onChange={(event) => choose({ search: event.currentTarget.value, place: 0 })}
        />
      </Group>
      {feeds.map(({ input, column }) => (
        <Select
          key={input}
          label={`Column for the input “${input}”`}
          placeholder="Choose a column"
          searchable
          clearable
          data={catalog.columns.map(({ name }) => name)}
          value={column}
          onChange={(picked) =>
            choose({ catalog: catalog.name, columns: { ...sample.columns, [input]: picked } })
          }
        />
      ))}
      <Row sample={sample} wanted={wanted} />
    </Stack>
  );
}
