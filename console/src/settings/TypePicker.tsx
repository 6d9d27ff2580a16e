import { Radio, SimpleGrid, Text } from '@mantine/core';

import classes from './settings.module.css';

interface TypePickerProps<Type extends string> {
  types: Record<Type, { label: string }>;
  value: Type;
  onChange: (type: Type) => void;
}

export function TypePicker<Type extends string>({ types, value, onChange }: TypePickerProps<Type>) {
  return (
    <Radio.Group label="Type" value={value} onChange={(type) => onChange(type as Type)}>
      <SimpleGrid cols={{ base: 2, xs: 3 }} spacing={8}>
        {Object.entries<{ label: string }>(types).map(([type, { label }]) => (
          <Radio.Card key={type} value={type} className={classes.type}>
            <Text span fw={500}>
              {label}
            </Text>
          </Radio.Card>
        ))}
      </SimpleGrid>
    </Radio.Group>
  );
}
