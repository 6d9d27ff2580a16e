import { SegmentedControl, Select, SimpleGrid, TextInput } from '@mantine/core';

import { unlessEmpty } from '../../agents/agent';
import { errorAt } from '../../definitions/problems';
import { capitalize } from '../../ui/format';
import { LiquidField, Part, SpanField } from './fields';
import type { StepForm } from './form';

const WEEKDAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'] as const;

export function DelayStep(form: StepForm<'delay'>) {
  const { value, change, problems } = form;
  const toDate = value.until != null;
  return (
    <>
      <SegmentedControl
        aria-label="Kind of delay"
        data={[
          { value: 'for', label: 'For a while' },
          { value: 'until', label: 'Until a date' },
        ]}
        value={toDate ? 'until' : 'for'}
        onChange={(kind) =>
          change(kind === 'for' ? { for: '1d', until: undefined } : { for: undefined, until: '' })
        }
      />
      {toDate ? (
        <LiquidField
          form={form}
          at={['until']}
          label="Wait until"
          description="A date such as 2027-03-01, or a value that holds one. If it is past or unreadable, the person leaves the journey."
          placeholder="{{ context.renews_on }}"
          value={value.until}
          onChange={(until) => change({ until })}
        />
      ) : (
        <SpanField
          label="Wait for"
          placeholder="0"
          value={value.for}
          error={errorAt(problems, 'for')}
          onChange={(span) => change({ for: span })}
        />
      )}
      <Part title="Then wait for a good moment" hint="In the person's own time zone.">
        <SimpleGrid cols={2} spacing={8}>
          <Select
            label="Day"
            placeholder="Any day"
            clearable
            data={WEEKDAYS.map((day) => ({ value: day, label: capitalize(day) }))}
            value={value.weekday ?? null}
            error={errorAt(problems, 'weekday')}
            onChange={(day) => change({ weekday: WEEKDAYS.find((other) => other === day) })}
          />
          <TextInput
            type="time"
            label="Time"
            value={value.at ?? ''}
            error={errorAt(problems, 'at')}
            onChange={(event) => change({ at: unlessEmpty(event.currentTarget.value) })}
          />
        </SimpleGrid>
      </Part>
    </>
  );
}
