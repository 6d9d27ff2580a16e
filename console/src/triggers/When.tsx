// What fires a trigger.
import { Select, SimpleGrid, Text } from '@mantine/core';

import { NumberField } from '../agents/form/fields';
import { useCatalogs } from '../catalogs/catalog';
import type { Body } from '../definitions/hooks';
import { errorAt } from '../definitions/problems';
import type { FilterField } from '../filters/operators';
import { Calendar } from '../journeys/forms/Calendar';
import { EventField, OptionalCondition } from '../journeys/forms/conditions';
import { NameSelect } from '../journeys/forms/fields';
import { fieldsOfSample } from '../journeys/forms/known';
import { tomorrowMorning } from '../journeys/stepTypes';
import { useSample } from '../journeys/trial/samples';
import type { Form } from '../settings/edits';
import { TypePicker } from '../settings/TypePicker';

type When = Body<'trigger'>['when'];

export const TYPES: Record<When['type'], { label: string; blank: () => When }> = {
  record: { label: 'A row changes', blank: () => ({ type: 'record', catalog: '' }) },
  event: { label: 'A person’s event', blank: () => ({ type: 'event', event: '' }) },
  schedule: { label: 'A schedule', blank: () => ({ type: 'schedule', at: tomorrowMorning() }) },
};

const CHANGES = [
  { value: 'created_or_changed', label: 'Created or changed' },
  { value: 'created', label: 'Created' },
  { value: 'changed', label: 'Changed' },
] as const;

/** The row's columns, or the properties that the event has lately had. */
export function useFieldsOf(when: When): FilterField[] {
  const catalogs = useCatalogs().data;
  const { properties } = useSample(when.type === 'event' ? when.event : undefined);
  if (when.type !== 'event') return catalogs?.find(({ name }) => name === when.catalog)?.columns ?? [];
  return fieldsOfSample('', properties).map((field) => ({ ...field, name: field.name.slice(1) }));
}

export function WhenFields({ body: { when }, change, problems }: Form<'trigger'>) {
  const set = (parts: Partial<When>) => change({ when: { ...when, ...parts } as When });
  const error = (key: string) => errorAt(problems, 'when', key);
  const fields = useFieldsOf(when);
  const source = when.type === 'event' ? when.event : when.catalog;
  return (
    <>
      <TypePicker
        types={TYPES}
        value={when.type}
        onChange={(type) => type !== when.type && change({ when: TYPES[type].blank() })}
      />
      {when.type === 'record' && (
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing={8}>
          <NameSelect
            kind="catalog"
            label="Catalog"
            placeholder="Choose a catalog"
            value={when.catalog}
            error={when.catalog ? error('catalog') : problems.length > 0 && 'Choose a catalog'}
            onChange={(catalog = '') => set({ catalog, if: undefined })}
          />
          <Select
            label="When a row is"
            allowDeselect={false}
            data={CHANGES}
            value={when.on ?? 'created_or_changed'}
            onChange={(on) => set({ on: on ?? undefined })}
          />
        </SimpleGrid>
      )}
      {when.type === 'event' && (
        <EventField
          label="Event"
          value={when.event}
          error={error('event')}
          onChange={(event) => set({ event })}
        />
      )}
      {when.type === 'schedule' && (
        <>
          <Calendar value={when} change={set} error={error} />
          <Text size="xs" c="dimmed" mt={-6}>
            In the workspace’s time zone.
          </Text>
          <SimpleGrid cols={{ base: 1, xs: 2 }} spacing={8}>
            <NameSelect
              kind="catalog"
              label="For each row of"
              placeholder="No catalog: once each time"
              clearable
              value={when.catalog}
              error={error('catalog')}
              onChange={(catalog) => set({ catalog, if: undefined, ...(!catalog && { limit: undefined }) })}
            />
            {when.catalog && (
              <NumberField
                label="Most rows each time"
                placeholder="10"
                allowDecimal={false}
                value={when.limit}
                error={error('limit')}
                onChange={(limit) => set({ limit })}
              />
            )}
          </SimpleGrid>
        </>
      )}
      {source && (
        <OptionalCondition
          key={when.type === 'event' ? '' : source}
          label="Only if"
          adding={`Only if the ${when.type === 'event' ? 'event' : 'row'} matches`}
          only={fields}
          value={when.if}
          error={error('if')}
          onChange={(filter) => set({ if: filter })}
        />
      )}
    </>
  );
}
