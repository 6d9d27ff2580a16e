// Which column takes each part of the agent's answer.
import { Autocomplete, Badge, Checkbox, Text } from '@mantine/core';
import { IconArrowRight } from '@tabler/icons-react';

import { errorAt } from '../../definitions/problems';
import { Section } from '../../ui/Page';
import { own } from '../catalog';
import { type DraftForm, readableColumns, wanted } from './draft';
import classes from './fields.module.css';

export function Outputs({ catalog, offer, draft, saved, problems, onChange }: DraftForm) {
  const plain = readableColumns(catalog, saved).filter(({ key, field }) => !key && !field);
  const columnOf = (output: string) => own(draft.outputs, output) ?? '';
  const isAmong = (columns: { name: string }[], output: string) =>
    columns.some(({ name }) => name.toLowerCase() === columnOf(output).trim().toLowerCase());
  const withColumn = (output: string, column: string) =>
    wanted(
      Object.fromEntries(offer.outputs.map(({ name }) => [name, name === output ? column : columnOf(name)])),
    );
  const fillsExisting = offer.outputs.some(({ name }) => isAmong(plain, name));

  return (
    <Section
      title="Where the answer goes"
      description="Name a new column, or type the name of an existing one to have its blanks filled."
    >
      {offer.outputs.map(({ name }) => (
        <div key={name} className={classes.pair}>
          <Text fw={500}>{name}</Text>
          <IconArrowRight size={14} aria-hidden />
          <Autocomplete
            aria-label={`Column for the answer ${name}`}
            placeholder="Left out"
            data={plain.map((column) => column.name)}
            error={errorAt(problems, 'outputs', name)}
            value={columnOf(name)}
            onChange={(column) => onChange({ outputs: withColumn(name, column) })}
          />
          {columnOf(name) &&
            (isAmong(catalog.columns, name) ? (
              <Badge>Existing</Badge>
            ) : (
              <Badge color="green">New column</Badge>
            ))}
        </div>
      ))}
      {(fillsExisting || saved?.spec.overwrite || draft.overwrite) && (
        <Checkbox
          label="Also replace the values that are there"
          description="Hand edits are never replaced."
          checked={draft.overwrite ?? false}
          onChange={(event) => onChange({ overwrite: event.currentTarget.checked })}
        />
      )}
    </Section>
  );
}
