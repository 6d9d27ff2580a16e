// Conditions on people and on events.
import { Autocomplete, type AutocompleteProps, Button, Stack } from '@mantine/core';
import { useState } from 'react';

import { AddButton } from '../../agents/form/fields';
import { useFilterCheck } from '../../filters/check';
import type { Filter } from '../../filters/draft';
import type { FilterField } from '../../filters/operators';
import { AudienceInput } from '../../people/AudienceInput';
import { useEventNames } from '../../people/queries';
import { useOutsideEdits } from '../../ui/outsideEdits';
import { useSample } from '../trial/samples';
import { Fault } from './fields';
import { fieldsOfSample } from './known';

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
  // The input says itself what is wrong with a filter alone.
  const isReadable = useFilterCheck(filter)?.problem === null;
  const [key, change] = useOutsideEdits(filter, onChange);
  return (
    <Stack gap={6}>
      <AudienceInput key={key} label={label} value={filter} onChange={change} extraFields={known} />
      {isReadable && <Fault>{error}</Fault>}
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

/** It offers the properties that the event has lately had. Others can be typed. */
export function EventCondition({
  event,
  ...props
}: Omit<ConditionProps, 'label' | 'known'> & { event: string }) {
  const known = fieldsOfSample('event', useSample(event).properties);
  return <OptionalCondition {...props} label="Only if" adding="Only if the event matches" known={known} />;
}
