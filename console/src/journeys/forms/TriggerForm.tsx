// What starts a journey for someone.
import { Checkbox, SegmentedControl, Select, Text, TextInput } from '@mantine/core';

import { unlessEmpty } from '../../agents/agent';
import { apiUrl } from '../../api/client';
import { errorAt } from '../../definitions/problems';
import { TextView } from '../../ui/values';
import type { JourneyBody, Trigger } from '../journey';
import { newTrigger } from '../stepTypes';
import { TRIGGERS } from '../wording';
import { Calendar } from './Calendar';
import { EventCondition, EventField } from './conditions';
import { NameSelect, Part } from './fields';
import type { Form } from './form';

type Schedule = Extract<Trigger, { type: 'schedule' }>;

function Timing({ value, change, problems }: Omit<Form<Schedule>, 'readOnly'>) {
  return (
    <>
      <Calendar value={value} change={change} error={(key) => errorAt(problems, 'entry', key)} />
      <Checkbox
        label="In each person's own time zone"
        description="Otherwise in the workspace's."
        checked={value.local_time ?? false}
        onChange={(event) => change({ local_time: event.currentTarget.checked || undefined })}
      />
    </>
  );
}

function ScheduleFields({
  replace,
  ...form
}: Omit<Form<Schedule>, 'readOnly'> & { replace: (entry: Trigger) => void }) {
  const now = form.value.at == null;
  return (
    <>
      <SegmentedControl
        aria-label="When"
        data={[
          { value: 'now', label: 'Send now' },
          { value: 'later', label: 'At a set time' },
        ]}
        value={now ? 'now' : 'later'}
        onChange={(when) => replace(when === 'now' ? { type: 'schedule' } : newTrigger('schedule'))}
      />
      {now ? (
        <Text size="xs" c="dimmed">
          The whole audience enters once, as soon as you launch.
        </Text>
      ) : (
        <Timing {...form} />
      )}
    </>
  );
}

function command(name: string): string {
  return [
    `curl ${location.origin}${apiUrl(`/journeys/${name}/entries`)}`,
    '-H "Authorization: Bearer $ERRAND_KEY"',
    `-H 'Content-Type: application/json'`,
    `-d '{"external_id": "...", "context": {}}'`,
  ].join(' \\\n  ');
}

export function TriggerForm({ name, value, change, problems }: Form<JourneyBody> & { name: string }) {
  const { entry } = value;
  const set = (parts: Partial<Trigger>) => {
    // A schedule that repeats would otherwise reach each person only the first time.
    const repeats = 'every' in parts && parts.every && !value.reentry && !value.once;
    change({ entry: { ...entry, ...parts } as Trigger, ...(repeats && { reentry: {} }) });
  };
  return (
    <Part title="Trigger">
      <Select
        label="A person enters"
        allowDeselect={false}
        data={Object.entries(TRIGGERS).map(([type, label]) => ({ value: type, label }))}
        value={entry.type}
        onChange={(type) => change({ entry: newTrigger(type as Trigger['type']) })}
      />
      {entry.type === 'event' && (
        <>
          <EventField
            label="Event"
            description="Its properties start the journey's context."
            value={entry.event}
            error={errorAt(problems, 'entry', 'event')}
            onChange={(event) => set({ event })}
          />
          <EventCondition
            event={entry.event}
            value={entry.where}
            error={errorAt(problems, 'entry', 'where')}
            onChange={(where) => set({ where })}
          />
        </>
      )}
      {entry.type === 'segment' && (
        <NameSelect
          kind="segment"
          label="Segment"
          description="Those who are in it already at the launch do not enter."
          value={entry.segment}
          error={errorAt(problems, 'entry')}
          onChange={(segment) => set({ segment })}
        />
      )}
      {entry.type === 'schedule' && (
        <ScheduleFields
          value={entry}
          change={set}
          replace={(other) => change({ entry: other })}
          problems={problems}
        />
      )}
      {entry.type === 'api' && (
        <>
          <TextView label="Example request" text={command(name)} mono />
          <TextInput
            label="API id"
            description="Coming from Braze? Put the Canvas or campaign id here, and its trigger calls keep working."
            value={value.api_id ?? ''}
            error={errorAt(problems, 'api_id')}
            onChange={(event) => change({ api_id: unlessEmpty(event.currentTarget.value) })}
          />
        </>
      )}
    </Part>
  );
}
