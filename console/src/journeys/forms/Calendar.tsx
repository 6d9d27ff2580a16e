// When a schedule starts, repeats and ends.
import { Select, SimpleGrid, TextInput } from '@mantine/core';

import { unlessEmpty } from '../../agents/agent';
import type { Trigger } from '../journey';

type Schedule = Pick<Extract<Trigger, { type: 'schedule' }>, 'at' | 'every' | 'until'>;

interface CalendarProps {
  value: Schedule;
  change: (parts: Omit<Schedule, 'at'> & { at?: string }) => void;
  error: (key: keyof Schedule) => string | undefined;
}

export function Calendar({ value, change, error }: CalendarProps) {
  return (
    <SimpleGrid cols={{ base: 1, xs: 2 }} spacing={8}>
      <TextInput
        type="datetime-local"
        label={value.every ? 'First on' : 'On'}
        value={value.at ?? ''}
        error={value.at ? error('at') : 'Say when'}
        onChange={(event) => change({ at: event.currentTarget.value })}
      />
      <Select
        label="Repeat"
        allowDeselect={false}
        data={[
          { value: 'never', label: 'Never' },
          ...['day', 'week', 'month'].map((unit) => ({ value: unit, label: `Every ${unit}` })),
        ]}
        value={value.every ?? 'never'}
        onChange={(every) =>
          change(
            every === 'never'
              ? { every: undefined, until: undefined }
              : { every: every as Schedule['every'] },
          )
        }
      />
      {value.every && (
        <TextInput
          type="date"
          label="Last day, if any"
          value={value.until ?? ''}
          error={error('until')}
          onChange={(event) => change({ until: unlessEmpty(event.currentTarget.value) })}
        />
      )}
    </SimpleGrid>
  );
}
