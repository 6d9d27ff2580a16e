import { Input, SegmentedControl } from '@mantine/core';
import { useRef, useState } from 'react';

import { errorAt, problemsAt } from '../../definitions/problems';
import { confirm } from '../../ui/confirm';
import { Section } from '../../ui/Page';
import { asJsonSchema, fieldsOf, modeOf, type OutputMode } from '../shape';
import { JsonField } from './fields';
import type { Form } from './form';
import { OutputFields } from './OutputFields';
import { ShapeInput } from './ShapeInput';

const MODES: { value: OutputMode; label: string; about: string }[] = [
  { value: 'basic', label: 'One value', about: 'The agent answers with a single value.' },
  {
    value: 'fields',
    label: 'Fields',
    about: 'The agent fills in each field. In a catalog, each can be a column.',
  },
  {
    value: 'schema',
    label: 'JSON Schema',
    about: 'For nested or optional parts. Each answer is checked against it.',
  },
];

const askToReplace = () =>
  confirm({
    title: 'Replace this schema?',
    body: 'That form cannot show all of this schema, so it would start afresh. Switch back before you leave the page, and the schema returns.',
    action: 'Replace',
  });

export function Output(form: Form) {
  const { body, change, problems, readOnly } = form;
  const { output } = body;
  const [asSchema, setAsSchema] = useState(false);
  // Once the schema has been typed in, it is shown as it was typed.
  const [typedSchema, setTypedSchema] = useState(false);
  const setAside = useRef(new Map<OutputMode, unknown>());
  const natural = modeOf(output);
  const mode = asSchema ? 'schema' : natural;

  const switchTo = async (next: OutputMode) => {
    const aside = setAside.current;
    const sameFields = next === 'fields' && fieldsOf(output);
    if (next === 'schema') {
      if (aside.has(next)) change({ output: aside.get(next) });
    } else if (sameFields) {
      change({ output: { fields: sameFields } });
    } else if (next !== natural) {
      if (natural === 'schema' && !(await askToReplace())) return;
      aside.set(natural, output);
      const first = natural === 'basic' ? (output ?? 'string') : 'string';
      change({ output: aside.get(next) ?? (next === 'fields' ? { fields: { answer: first } } : undefined) });
    }
    aside.delete(next);
    setAsSchema(next === 'schema');
    setTypedSchema(false);
  };

  const typeSchema = (schema: unknown) => {
    setAsSchema(true);
    setTypedSchema(true);
    change({ output: schema });
  };

  const error = errorAt(problems, 'output');
  return (
    <Section
      title="Output"
      description={MODES.find(({ value }) => value === mode)?.about}
      actions={
        <SegmentedControl
          size="xs"
          aria-label="Kind of output"
          data={MODES}
          value={mode}
          onChange={(next) => void switchTo(next)}
        />
      }
    >
      {mode === 'basic' && (
        <ShapeInput
          of="the answer"
          schema={output}
          onChange={(schema) => change({ output: schema === 'string' ? undefined : schema })}
        />
      )}
      {mode === 'fields' && <OutputFields {...form} fields={fieldsOf(output) ?? {}} />}
      {mode === 'schema' && (
        <JsonField
          label="JSON Schema"
          hideLabel
          minLines={8}
          value={typedSchema ? output : asJsonSchema(output)}
          onChange={typeSchema}
          problems={problemsAt(problems, 'output')}
          readOnly={readOnly}
        />
      )}
      {mode !== 'schema' && error && <Input.Error>{error}</Input.Error>}
    </Section>
  );
}
