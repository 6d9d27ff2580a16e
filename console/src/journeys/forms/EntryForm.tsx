// Who enters a journey and when, what takes them out, and what counts as success.
import { Checkbox, Group, SimpleGrid, Stack, Switch, TagsInput, Textarea } from '@mantine/core';

import { unlessEmpty } from '../../agents/agent';
import { AddButton, NumberField, RemoveButton } from '../../agents/form/fields';
import { errorAt } from '../../definitions/problems';
import { useEventNames } from '../../people/queries';
import type { JourneyBody } from '../journey';
import { EventField, OptionalCondition } from './conditions';
import { Fault, Part, SpanField } from './fields';
import { type Form, replaced, without } from './form';
import classes from './forms.module.css';
import { TriggerForm } from './TriggerForm';

type BodyForm = Form<JourneyBody>;

const MOST_CONVERSIONS = 4;

function Reentry({ value: { entry, reentry, once, caps }, change, problems }: BodyForm) {
  const repeats = entry.type === 'schedule' && entry.every != null;
  const cap = (part: 'total' | 'per_day') => ({
    placeholder: 'No limit',
    allowDecimal: false,
    value: caps?.[part],
    error: errorAt(problems, 'caps', part),
    onChange: (most?: number | null) => change({ caps: unlessEmpty({ ...caps, [part]: most }) }),
  });
  return (
    <Part title="How often">
      <Switch
        label="People can enter more than once"
        checked={reentry != null}
        onChange={({ currentTarget }) =>
          change(
            currentTarget.checked
              ? { reentry: { after: '7d' }, once: undefined }
              : { reentry: undefined, once: repeats || undefined },
          )
        }
      />
      {repeats && !reentry && (
        <Checkbox
          label="Each repeat is only for people who have never entered"
          checked={once ?? false}
          error={errorAt(problems, 'reentry') && 'Tick this, or let people enter more than once'}
          onChange={({ currentTarget }) => change({ once: currentTarget.checked || undefined })}
        />
      )}
      {reentry && (
        <>
          <SpanField
            label="Time since they last entered"
            placeholder="0"
            value={reentry.after}
            error={errorAt(problems, 'reentry')}
            onChange={(after) => change({ reentry: { ...reentry, after } })}
          />
          <Checkbox
            label="Even while they are still in it"
            checked={reentry.overlap ?? false}
            onChange={({ currentTarget }) =>
              change({ reentry: { ...reentry, overlap: currentTarget.checked || undefined } })
            }
          />
        </>
      )}
      <SimpleGrid cols={2} spacing={8}>
        <NumberField label="Most entries a day" {...cap('per_day')} />
        <NumberField label="Most entries in all" {...cap('total')} />
      </SimpleGrid>
    </Part>
  );
}

function Exits({ value: { exit }, change, problems }: BodyForm) {
  return (
    <Part title="Leaving early" hint="A person leaves at once, even in the middle of a delay.">
      <TagsInput
        label="When they do any of"
        placeholder="An event's name"
        data={useEventNames()}
        value={[exit?.events ?? []].flat()}
        error={errorAt(problems, 'exit', 'events')}
        onChange={(events) => change({ exit: unlessEmpty({ ...exit, events: unlessEmpty(events) }) })}
      />
      <OptionalCondition
        label="Leave if"
        adding="Or when they match a condition"
        value={exit?.if}
        error={errorAt(problems, 'exit', 'if')}
        onChange={(filter) => change({ exit: unlessEmpty({ ...exit, if: filter }) })}
      />
    </Part>
  );
}

function Conversions({ value, change, problems }: BodyForm) {
  const all = value.conversions ?? [];
  const set = (conversions: typeof all) => change({ conversions: unlessEmpty(conversions) });
  return (
    <Part title="Conversions" hint="What counts as success. The first one judges experiments.">
      {all.map(({ event, within }, place) => (
        <Group key={place} gap={8} align="flex-end" className={classes.item}>
          <EventField
            label="They do"
            flex="1 1 110px"
            value={event}
            onChange={(typed) => set(replaced(all, place, { event: typed }))}
          />
          <SpanField
            label="Within"
            value={within}
            onChange={(span) => set(replaced(all, place, { within: span }))}
          />
          <RemoveButton what={`conversion ${place + 1}`} onClick={() => set(without(all, place))} />
        </Group>
      ))}
      <Fault>{errorAt(problems, 'conversions')}</Fault>
      {all.length < MOST_CONVERSIONS && (
        <AddButton onClick={() => set([...all, { event: all.length ? '' : 'purchase', within: '3d' }])}>
          Add a conversion
        </AddButton>
      )}
    </Part>
  );
}

/** The `short` form is a campaign's, where nobody waits long enough to leave early. */
export function EntryForm({ name, short, ...form }: BodyForm & { name: string; short?: boolean }) {
  const { value, change, problems } = form;
  return (
    <Stack gap="md">
      <TriggerForm {...form} name={name} />
      <Part title="Audience" hint={value.audience ? 'Only people who match can enter.' : 'Anyone can enter.'}>
        <OptionalCondition
          label="Audience"
          adding="Narrow the audience"
          value={value.audience}
          error={errorAt(problems, 'audience')}
          onChange={(audience) => change({ audience })}
        />
      </Part>
      <Reentry {...form} />
      {(!short || value.exit) && <Exits {...form} />}
      <Conversions {...form} />
      <Part title="About">
        <Textarea
          label="Description"
          autosize
          value={value.description ?? ''}
          error={errorAt(problems, 'description')}
          onChange={(event) => change({ description: unlessEmpty(event.currentTarget.value) })}
        />
      </Part>
    </Stack>
  );
}
