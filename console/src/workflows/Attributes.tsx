// The typed values that a workflow collects.
import { Group, Select, TextInput } from '@mantine/core';

import { unlessEmpty } from '../agents/agent';
import { AddButton, CellField, numberOrText, RemoveButton } from '../agents/form/fields';
import { errorAt } from '../definitions/problems';
import { Fault } from '../journeys/forms/fields';
import { NamedValues } from '../journeys/forms/NamedValues';
import { Section } from '../ui/Page';
import type { Attribute, WorkflowForm } from './workflow';

type Allowed = NonNullable<Attribute['values']>[number];

const TYPES = [
  { value: 'string', label: 'Text' },
  { value: 'number', label: 'Number' },
  { value: 'integer', label: 'Whole number' },
  { value: 'boolean', label: 'Yes or no' },
];

function AllowedValues({ of, onChange }: { of: Attribute; onChange: (attribute: Attribute) => void }) {
  const { type = 'string', values = [] } = of;
  const set = (to: Allowed[]) => onChange({ ...of, values: unlessEmpty(to) });
  if (type === 'boolean') return null;
  return (
    <>
      {values.map((allowed, place) => (
        <Group key={place} gap={6} wrap="nowrap" align="flex-start">
          <CellField
            aria-label={`Allowed value ${place + 1}`}
            placeholder="Value"
            flex={1}
            parse={type === 'string' ? String : numberOrText}
            value={allowed.value}
            onChange={(value = '') => set(values.with(place, { ...allowed, value }))}
          />
          <TextInput
            aria-label={`Meaning of value ${place + 1}`}
            placeholder="When it applies"
            flex={2}
            value={allowed.description ?? ''}
            onChange={(event) =>
              set(values.with(place, { ...allowed, description: unlessEmpty(event.currentTarget.value) }))
            }
          />
          <RemoveButton what={`value ${place + 1}`} onClick={() => set(values.toSpliced(place, 1))} />
        </Group>
      ))}
      <AddButton onClick={() => set([...values, { value: '' }])}>
        {values.length > 0 ? 'Allow another value' : 'Allow only certain values'}
      </AddButton>
    </>
  );
}

export function Attributes({ body, change, problems }: WorkflowForm) {
  return (
    <Section
      title="Attributes"
      description="What the agent finds out from the customer, for later steps, pinned arguments and the inbox."
    >
      <NamedValues<Attribute>
        adding="Add an attribute"
        values={body.attributes}
        blank={{ type: 'string' }}
        onChange={(attributes) => change({ attributes: unlessEmpty(attributes) })}
        beside={(name, attribute, set) => (
          <Select
            aria-label={`Type of ${name}`}
            w={150}
            allowDeselect={false}
            data={TYPES}
            value={attribute.type ?? 'string'}
            onChange={(type) => set({ ...attribute, type: type as Attribute['type'], values: undefined })}
          />
        )}
      >
        {(name, attribute, set) => (
          <>
            <TextInput
              aria-label={`Description of ${name}`}
              placeholder="What it means, for the agent"
              value={attribute.description ?? ''}
              onChange={(event) => set({ ...attribute, description: unlessEmpty(event.currentTarget.value) })}
            />
            <AllowedValues of={attribute} onChange={set} />
            <Fault>{errorAt(problems, 'attributes', name)}</Fault>
          </>
        )}
      </NamedValues>
    </Section>
  );
}
