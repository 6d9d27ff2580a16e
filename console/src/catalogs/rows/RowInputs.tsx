// A row's columns, one under another, for reading long values and for typing them.
import { Group, Stack, Text, Textarea, TextInput } from '@mantine/core';
import { IconSearch } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';

import { ApiError } from '../../api/client';
import { errorAt } from '../../definitions/problems';
import { matches } from '../../ui/search';
import { ErrorAlert } from '../../ui/states';
import type { Column } from '../catalog';
import { ColumnIcon, KINDS } from '../kinds';

const SEARCHED_FROM_COLUMNS = 12;

interface RowInputsProps {
  columns: Column[];
  textOf: (column: Column) => string;
  isLocked?: (column: Column) => boolean;
  noteOf?: (column: Column) => ReactNode;
  /** Why the last save failed. */
  error: unknown;
  onChange: (column: Column, text: string) => void;
}

export function RowInputs({ columns, textOf, isLocked, noteOf, error, onChange }: RowInputsProps) {
  const [search, setSearch] = useState('');
  const problems = error instanceof ApiError ? error.problems : [];
  const errorOf = ({ name }: Column) => errorAt(problems, 'values', name);
  const shown = columns.filter((column) => matches(search, column.name) || errorOf(column));

  return (
    <Stack gap="sm">
      {!columns.some(errorOf) && <ErrorAlert error={error} />}
      {columns.length >= SEARCHED_FROM_COLUMNS && (
        <TextInput
          type="search"
          aria-label="Find a column"
          placeholder="Find a column"
          leftSection={<IconSearch size={15} aria-hidden />}
          value={search}
          onChange={(event) => setSearch(event.currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
        />
      )}
      {shown.length === 0 && <Text c="dimmed">No column has that name.</Text>}
      {shown.map((column) => {
        const locked = isLocked?.(column);
        const label = (
          <Group component="span" gap={6} wrap="nowrap">
            <ColumnIcon column={column} />
            {column.name}
          </Group>
        );
        return (
          <Stack key={column.name} gap={6}>
            <Textarea
              label={label}
              autosize
              maxRows={16}
              readOnly={locked}
              variant={locked ? 'filled' : 'default'}
              placeholder={locked ? undefined : KINDS[column.kind].example}
              error={errorOf(column)}
              value={textOf(column)}
              onChange={(event) => onChange(column, event.currentTarget.value)}
            />
            {noteOf?.(column)}
          </Stack>
        );
      })}
    </Stack>
  );
}
