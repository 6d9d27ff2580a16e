import { Stack } from '@mantine/core';
import { useState } from 'react';

import type { Values } from '../agent';
import { CellField } from './fields';
import { NameAdder } from './NameAdder';

interface ValuesInputProps {
  /** Each gets a field, as does any other name that has a value. */
  names: string[];
  values: Values;
  onChange: (values: Values) => void;
  /** Whether a person may add names. */
  open: boolean;
}

/** An agent's input, as a field for each value. */
export function ValuesInput({ names, values, onChange, open }: ValuesInputProps) {
  // A field must not vanish while it is being emptied.
  const [added, setAdded] = useState<string[]>([]);
  const add = (name: string) => setAdded([...new Set([...added, name])]);
  const shown = [...new Set([...names, ...added, ...Object.keys(values)])];

  const set = (name: string, value: unknown) => {
    if (!names.includes(name)) setAdded(shown.filter((other) => !names.includes(other)));
    const entries = Object.entries({ ...values, [name]: value });
    onChange(Object.fromEntries(entries.filter(([, given]) => given !== undefined)));
  };

  return (
    <Stack gap={8}>
      {shown.map((name) => (
        <CellField key={name} label={name} value={values[name]} onChange={(value) => set(name, value)} />
      ))}
      {open && <NameAdder label="Add a value, by its name" onAdd={add} />}
    </Stack>
  );
}
