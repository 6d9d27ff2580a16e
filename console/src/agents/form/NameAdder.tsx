import { Autocomplete, Button, Group } from '@mantine/core';
import { useState } from 'react';

interface NameAdderProps {
  label: string;
  suggestions?: string[];
  onAdd: (name: string) => void;
}

/** Adds a name that is picked or typed. */
export function NameAdder({ label, suggestions = [], onAdd }: NameAdderProps) {
  const [text, setText] = useState('');
  const add = (name: string) => {
    if (name.trim()) onAdd(name.trim());
    // After the list has put the picked name into the field.
    queueMicrotask(() => setText(''));
  };
  return (
    <Group gap={8} wrap="nowrap">
      <Autocomplete
        size="xs"
        w={220}
        aria-label={label}
        placeholder={label}
        data={suggestions}
        value={text}
        onChange={setText}
        onOptionSubmit={add}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.currentTarget.getAttribute('aria-activedescendant')) return;
          // It would also submit a form around it.
          event.preventDefault();
          add(text);
        }}
      />
      {text.trim() && (
        <Button size="xs" variant="default" onClick={() => add(text)}>
          Add
        </Button>
      )}
    </Group>
  );
}
