import { Loader, Select, type SelectProps, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';

import { api, unwrap } from '../api/client';
import { profileQuery } from './queries';

interface PersonPickerProps extends Omit<SelectProps, 'value' | 'onChange' | 'data'> {
  /** A profile's id. */
  value: string | null | undefined;
  onChange: (id: string | undefined) => void;
}

/** Finds a person by their name, address or external id. */
export function PersonPicker({ value, onChange, ...select }: PersonPickerProps) {
  const [typed, setTyped] = useState('');
  const chosen = useQuery({ ...profileQuery(value ?? ''), enabled: Boolean(value) }).data;
  // The field shows the chosen person's name, which is no search.
  const [search] = useDebouncedValue(typed === chosen?.label ? '' : typed.trim(), 250);
  const found = useQuery({
    queryKey: ['person-picker', search],
    queryFn: ({ signal }) =>
      unwrap(api.GET('/profiles', { params: { query: { search, limit: 20 } }, signal })),
    placeholderData: keepPreviousData,
  });
  const people = new Map(
    [...(chosen ? [chosen] : []), ...(found.data?.items ?? [])].map((one) => [one.id, one]),
  );
  const listed = new Set(found.data?.items.map(({ id }) => id));

  return (
    <Select
      placeholder="Name, address or id"
      searchable
      allowDeselect={false}
      nothingFoundMessage={
        found.isFetching ? 'Searching…' : search ? 'Nobody matches' : 'There are no people yet'
      }
      rightSection={found.isPlaceholderData ? <Loader size={14} /> : undefined}
      data={[...people.values()].map(({ id, label }) => ({ value: id, label }))}
      filter={({ options }) => options.filter((option) => 'value' in option && listed.has(option.value))}
      renderOption={({ option }) => {
        const { email, phone, external_id } = people.get(option.value) ?? {};
        return (
          <div style={{ overflowWrap: 'anywhere' }}>
            {option.label}{' '}
            <Text size="xs" c="dimmed">
              {[email, phone, external_id].find((text) => text && text !== option.label)}
            </Text>
          </div>
        );
      }}
      value={value ?? null}
      onFocus={(event) => event.currentTarget.select()}
      onSearchChange={setTyped}
      onChange={(id) => onChange(id ?? undefined)}
      {...select}
    />
  );
}
