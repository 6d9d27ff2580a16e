// Conditions on people and on events.
import { Autocomplete, type AutocompleteProps, Button, Stack, TextInput } from '@mantine/core';
import { useState } from 'react';

import { AddButton } from '../../agents/form/fields';
import { useFilterCheck } from '../../filters/check';
import type { Filter } from '../../filters/draft';
import type { FilterField } from '../../filters/operators';
import { AudienceInput } from '../../people/AudienceInput';
import { useEventNames } from '../../people/queries';
import { useOutsideEdits } from '../../ui/outsideEdits';
import { Fault } from './fields';

interface ConditionProps {
  label: string;
  value: Filter | null | undefined;
  onChange: (filter: Filter | undefined) => void;
  error?: string;
  /** What it can read besides the person. */
  known?: FilterField[];
}

export function Condition({ label, value, onChange, error, known }: ConditionProps) {
  const filter = value || undefined;
  const [key, change] = useOutsideEdits(filter, onChange);
  return (
    <Stack gap={6}>
      <AudienceInput key={key} label={label} value={filter} onChange={change} extraFields={known} />
      <Fault>{error}</Fault>
    </Stack>
  );
}

/** A condition that most journeys do without, behind a button. */
export function OptionalCondition({ adding, ...props }: ConditionProps & { adding: string }) {
  const [opened, setOpened] = useState(false);
  if (!opened && !props.value) return <AddButton onClick={() => setOpened(true)}>{adding}</AddButton>;
  const drop = () => {
    setOpened(false);
    props.onChange(undefined);
  };
  const change = (filter: Filter | undefined) => {
    setOpened(true);
    props.onChange(filter);
  };
  return (
    <Stack gap={6}>
      <Condition {...props} onChange={change} />
      <Button size="compact-xs" variant="subtle" color="gray" w="fit-content" onClick={drop}>
        Remove these conditions
      </Button>
    </Stack>
  );
}

export function EventField(props: AutocompleteProps) {
  return <Autocomplete placeholder="An event's name" data={useEventNames()} {...props} />;
}

/** An event's properties are whatever was sent, so there is no list to pick from. */
export function EventCondition({ value, onChange, error }: Omit<ConditionProps, 'label' | 'known'>) {
  const checked = useFilterCheck(typeof value === 'object' ? (value ?? undefined) : undefined);
  return (
    <TextInput
      label="Only if"
      placeholder="event.total > 50"
      spellCheck={false}
      styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)' } }}
      value={typeof value === 'string' ? value : (checked?.text ?? '')}
      error={error}
      onChange={(event) => onChange(event.currentTarget.value || undefined)}
    />
  );
}
