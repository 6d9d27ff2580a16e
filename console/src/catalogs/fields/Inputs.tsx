// Which column feeds each of the agent's inputs, and which of them a row cannot do without.
import { Checkbox, MultiSelect, Select, Text } from '@mantine/core';
import { IconArrowLeft } from '@tabler/icons-react';

import { errorAt } from '../../definitions/problems';
import { Section } from '../../ui/Page';
import { own } from '../catalog';
import { type DraftForm, readableColumns } from './draft';
import classes from './fields.module.css';

export function Inputs({ catalog, offer, draft, saved, problems, onChange }: DraftForm) {
  const readable = readableColumns(catalog, saved);
  const columns = readable.map(({ name }) => name);
  const entries = Object.entries(draft.inputs);
  const isNamed = (input: string) => offer.inputs.some(({ name }) => name === input);
  const others = entries.filter(([input]) => !isNamed(input)).map(([input]) => input);
  const awaited = readable.filter(
    ({ name, field }) => field && entries.some(([, column]) => column === name),
  );

  const setInputs = (pairs: string[][]) =>
    onChange({
      inputs: Object.fromEntries(pairs) as Record<string, string>,
      required: draft.required.filter((name) => pairs.some(([input]) => input === name)),
    });
  const feed = (input: string, column: string | null) =>
    setInputs([...entries.filter(([name]) => name !== input), ...(column ? [[input, column]] : [])]);
  const setOthers = (names: string[]) =>
    setInputs([
      ...entries.filter(([input]) => isNamed(input)),
      ...names.map((name) => [name, own(draft.inputs, name) ?? name]),
    ]);
  const require = (input: string, on: boolean) =>
    onChange({ required: on ? [...draft.required, input] : draft.required.filter((name) => name !== input) });

  return (
    <Section
      title="What it reads"
      description="The model sees only these columns. A row whose required input is blank is skipped until it has one."
    >
      {offer.inputs.map(({ name, required }) => (
        <div key={name} className={classes.pair}>
          <Text fw={500}>{name}</Text>
          <IconArrowLeft size={14} aria-hidden />
          <Select
            aria-label={`Column for the input ${name}`}
            placeholder={required ? 'Choose a column' : 'Left out'}
            searchable
            clearable={!required}
            allowDeselect={!required}
            data={columns}
            error={errorAt(problems, 'inputs', name)}
            value={own(draft.inputs, name) ?? null}
            onChange={(column) => feed(name, column)}
          />
          <Checkbox
            label="Required"
            aria-label={`${name} is required`}
            disabled={required || !own(draft.inputs, name)}
            checked={required || draft.required.includes(name)}
            onChange={(event) => require(name, event.currentTarget.checked)}
          />
        </div>
      ))}
      {offer.takes_any_input && (
        <>
          <MultiSelect
            label={offer.inputs.length > 0 ? 'Other columns' : 'Columns'}
            placeholder="Choose columns"
            searchable
            hidePickedOptions
            data={columns.filter((name) => !isNamed(name))}
            value={others}
            onChange={setOthers}
          />
          <MultiSelect
            label="Required columns"
            placeholder={draft.required.some((name) => !isNamed(name)) ? undefined : 'None'}
            hidePickedOptions
            data={others}
            value={draft.required.filter((name) => !isNamed(name))}
            onChange={(names) => onChange({ required: [...draft.required.filter(isNamed), ...names] })}
          />
        </>
      )}
      {awaited.length > 0 && (
        <Text size="xs" c="dimmed">
          Each row waits until another agent has filled its {awaited.map(({ name }) => name).join(' and ')}.
        </Text>
      )}
    </Section>
  );
}
