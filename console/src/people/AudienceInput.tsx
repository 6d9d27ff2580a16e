// Builds a filter over people, and says how many pass it.
import { Stack } from '@mantine/core';

import { useFilterCheck } from '../filters/check';
import type { Filter } from '../filters/draft';
import { FilterInput } from '../filters/FilterInput';
import type { FilterField } from '../filters/operators';
import { AudienceSize } from './AudienceSize';
import { useAudienceFields } from './fields';

interface AudienceInputProps {
  label: string;
  /** To show another filter, give the input a new `key`. */
  value: Filter | undefined;
  onChange: (filter: Filter | undefined) => void;
  /** What it can read besides the person. */
  extraFields?: FilterField[];
  /** The segment that it defines. */
  own?: string;
}

/** Nobody can be counted by what exists only inside a journey. */
const READS_JOURNEY = /"field":"(context|event)\./;

export function AudienceInput({ extraFields, own, ...input }: AudienceInputProps) {
  const fields = useAudienceFields(extraFields, own);
  const checked = useFilterCheck(input.value);
  const where = checked?.document ?? undefined;
  return (
    <Stack gap={8}>
      <FilterInput {...input} fields={fields} example="country = US and events.purchase.count_30d > 1" />
      {input.value !== undefined && !READS_JOURNEY.test(JSON.stringify(where ?? input.value)) && (
        <AudienceSize where={where} pending={!where} />
      )}
    </Stack>
  );
}
