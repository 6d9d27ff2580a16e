import { Group, Stack } from '@mantine/core';
import type { ReactNode } from 'react';

import { renameKey } from '../../agents/agent';
import { RemoveButton } from '../../agents/form/fields';
import { NameAdder } from '../../agents/form/NameAdder';
import classes from './forms.module.css';
import { NameField } from './NameField';

interface NamedValuesProps<Value> {
  /** The words in the field that adds one. */
  adding: string;
  suggestions?: string[];
  values: Record<string, Value> | null | undefined;
  blank: Value;
  /** `from` and `to` tell of a name that changed, or went. */
  onChange: (values: Record<string, Value>, from?: string, to?: string) => void;
  /** What stands beside a name. */
  beside?: (name: string, value: Value, set: (value: Value) => void) => ReactNode;
  children?: (name: string, value: Value, set: (value: Value) => void) => ReactNode;
}

/** Values under names that a person chooses. */
export function NamedValues<Value>({
  adding,
  suggestions = [],
  values,
  blank,
  onChange,
  beside,
  children,
}: NamedValuesProps<Value>) {
  const all = values ?? {};
  const has = (name: string) => Object.hasOwn(all, name);
  return (
    <Stack gap={8}>
      {Object.entries(all).map(([name, value], place) => {
        const set = (changed: Value) => onChange({ ...all, [name]: changed });
        return (
          <Stack key={place} gap={6} role="group" aria-label={name} className={children && classes.item}>
            <Group gap={6} wrap="nowrap" align="flex-start">
              <NameField
                name={name}
                fault={(other) => (has(other) ? 'That name is taken.' : undefined)}
                onRename={(other) => onChange(renameKey(all, name, other), name, other)}
              />
              {beside?.(name, value, set)}
              <RemoveButton what={name} onClick={() => onChange(renameKey(all, name), name)} />
            </Group>
            {children?.(name, value, set)}
          </Stack>
        );
      })}
      <NameAdder
        label={adding}
        suggestions={suggestions.filter((name) => !has(name))}
        onAdd={(name) => !has(name) && onChange({ ...all, [name]: blank })}
      />
    </Stack>
  );
}
