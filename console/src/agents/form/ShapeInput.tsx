import { Group, Select, Stack, TagsInput, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';

import { readShape, type Shape, TYPES, type ValueType, writeShape } from '../shape';

interface ShapeInputProps {
  /** Whose shape it is, for screen readers. */
  of: string;
  schema: unknown;
  onChange: (schema: unknown) => void;
  before?: ReactNode;
  after?: ReactNode;
}

const OPTIONS = Object.entries(TYPES).map(([value, label]) => ({ value, label }));

/** One value of an output: its type, its choices, and a hint for the model. */
export function ShapeInput({ of, schema, onChange, before, after }: ShapeInputProps) {
  const shape = readShape(schema);
  const change = (parts: Partial<Shape>) => onChange(writeShape({ ...shape, ...parts }));
  const custom = shape.type === 'custom';
  const rules = Object.entries(shape.rest).map(([keyword, value]) => `${keyword} ${JSON.stringify(value)}`);

  return (
    <Stack gap={8}>
      <Group gap={8} wrap="nowrap" align="flex-start">
        {before}
        <Select
          aria-label={`Type of ${of}`}
          w={before ? 150 : '100%'}
          data={custom ? [...OPTIONS, { value: 'custom', label: 'Custom' }] : OPTIONS}
          value={shape.type}
          allowDeselect={false}
          onChange={(type) => type !== shape.type && change({ type: type as ValueType, rest: {} })}
        />
        {after}
      </Group>
      {shape.type === 'choice' && (
        <TagsInput
          aria-label={`Choices for ${of}`}
          placeholder="Add a choice"
          value={shape.choices}
          error={shape.choices.length === 0 && 'Type each choice, then press Enter.'}
          onChange={(choices) => change({ choices })}
        />
      )}
      <TextInput
        aria-label={`Hint for ${of}`}
        placeholder="A hint for the model (optional)"
        value={shape.description ?? ''}
        onChange={(event) => change({ description: event.currentTarget.value })}
      />
      {rules.length > 0 && (
        <Text size="xs" c="dimmed" lineClamp={2}>
          {custom ? 'Its shape is set under JSON Schema.' : `Also, under JSON Schema: ${rules.join(', ')}`}
        </Text>
      )}
    </Stack>
  );
}
