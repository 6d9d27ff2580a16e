// A toolbar's filter: a button that reads as the filter in force, and opens the builder.
import { Button, Popover, Text } from '@mantine/core';
import { IconFilter, IconX } from '@tabler/icons-react';
import { useEffect, useEffectEvent, useState } from 'react';

import { useFilterCheck } from './check';
import type { Filter } from './draft';
import { FilterInput } from './FilterInput';
import type { FilterField } from './operators';

interface LiveFilterProps {
  fields: FilterField[];
  noun?: string;
  startOn?: string;
  /** The text form, or '' for none. */
  value: string;
  /** Called only with sound filters. */
  onChange: (text: string) => void;
}

function LiveFilter({ value, onChange, ...input }: LiveFilterProps) {
  const [edited, setEdited] = useState<{ filter: Filter | undefined }>();
  const filter = edited ? edited.filter : value || undefined;
  const text = useFilterCheck(filter)?.text;
  const apply = useEffectEvent(onChange);
  useEffect(() => {
    if (edited && text != null) apply(text);
  }, [edited, text]);
  return (
    <FilterInput {...input} label="Filter" value={filter} onChange={(filter) => setEdited({ filter })} />
  );
}

interface FilterButtonProps extends LiveFilterProps {
  opened: boolean;
  onOpenedChange: (opened: boolean) => void;
}

export function FilterButton({ opened, onOpenedChange, ...live }: FilterButtonProps) {
  const { value, onChange } = live;
  const variant = value ? 'light' : 'default';
  return (
    <Button.Group maw="100%">
      <Popover
        opened={opened}
        onChange={onOpenedChange}
        position="bottom-start"
        width="min(600px, calc(100vw - 16px))"
        trapFocus
        returnFocus
      >
        <Popover.Target>
          <Button
            variant={variant}
            aria-label={value ? `Filter: ${value}` : undefined}
            leftSection={<IconFilter size={16} />}
            onClick={() => onOpenedChange(!opened)}
          >
            <Text span inherit truncate maw={280} lh="md">
              {value || 'Filter'}
            </Text>
          </Button>
        </Popover.Target>
        <Popover.Dropdown p="sm" mah="70dvh" style={{ overflowY: 'auto' }}>
          <LiveFilter {...live} />
        </Popover.Dropdown>
      </Popover>
      {value && (
        <Button
          variant={variant}
          px={6}
          flex="none"
          aria-label="Clear the filter"
          onClick={() => onChange('')}
        >
          <IconX size={14} />
        </Button>
      )}
    </Button.Group>
  );
}
