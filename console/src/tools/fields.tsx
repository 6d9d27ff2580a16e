// Inputs that several types of tool have.
import { Input, SegmentedControl, Select, Stack, TagsInput, TextInput } from '@mantine/core';
import { useState } from 'react';

import { unlessEmpty } from '../agents/agent';
import { JsonField } from '../agents/form/fields';
import { ShapeInput } from '../agents/form/ShapeInput';
import { fieldsOf } from '../agents/shape';
import { type Kind, usePublishedNames } from '../definitions/hooks';
import { errorAt, problemsAt } from '../definitions/problems';
import { NamedValues } from '../journeys/forms/NamedValues';
import type { ToolForm } from './types';

interface FieldProps<Key> {
  form: ToolForm;
  field: Key;
  label: string;
  description?: string;
  placeholder?: string;
}

export function Line({ form, field, ...shown }: FieldProps<'url' | 'extract' | 'event' | 'server'>) {
  return (
    <TextInput
      {...shown}
      autoComplete="off"
      spellCheck={false}
      value={form.body[field] ?? ''}
      error={errorAt(form.problems, field)}
      onChange={(event) => form.change({ [field]: unlessEmpty(event.currentTarget.value) })}
    />
  );
}

export function Names({
  form,
  field,
  ...shown
}: FieldProps<'attributes' | 'only' | 'unpinned'> & { data?: string[] }) {
  return (
    <TagsInput
      {...shown}
      value={form.body[field] ?? []}
      error={errorAt(form.problems, field)}
      onChange={(names) => form.change({ [field]: unlessEmpty(names) })}
    />
  );
}

export function Named({
  form,
  field,
  kind,
  ...shown
}: FieldProps<'credential' | 'source' | 'agent'> & { kind: Kind }) {
  return (
    <Select
      {...shown}
      searchable
      data={usePublishedNames(kind)}
      nothingFoundMessage="There is none yet."
      value={form.body[field] ?? null}
      error={errorAt(form.problems, field)}
      onChange={(name) => form.change({ [field]: name ?? undefined })}
    />
  );
}

export function Credential({ form }: { form: ToolForm }) {
  return (
    <Named
      form={form}
      field="credential"
      kind="credential"
      label="Sign in with"
      description="Admins keep keys and passwords under Settings, in Credentials."
      placeholder="No credential"
    />
  );
}

/** Required arguments by form. Anything else needs the schema. */
export function Arguments({ form, label }: { form: ToolForm; label: string }) {
  const { body, change, problems, readOnly } = form;
  const fields = body.parameters == null ? {} : fieldsOf(body.parameters);
  const [wantsSchema, setWantsSchema] = useState(false);
  const byForm = fields && !wantsSchema;
  return (
    <Input.Wrapper
      label={label}
      labelElement="div"
      description="The model fills these in."
      error={byForm && errorAt(problems, 'parameters')}
    >
      <Stack gap={8} mt={4}>
        <SegmentedControl
          aria-label={`How to edit ${label.toLowerCase()}`}
          size="xs"
          w="fit-content"
          data={[{ value: 'Fields', label: 'Fields', disabled: !fields }, 'JSON Schema']}
          value={byForm ? 'Fields' : 'JSON Schema'}
          onChange={(way) => setWantsSchema(way !== 'Fields')}
        />
        {byForm ? (
          <NamedValues<unknown>
            adding={`Add to the ${label.toLowerCase()}`}
            values={fields}
            blank="string"
            onChange={(all) => change({ parameters: unlessEmpty(all) && { fields: all } })}
          >
            {(name, schema, set) => <ShapeInput of={name} schema={schema} onChange={set} />}
          </NamedValues>
        ) : (
          <JsonField
            label={`${label} as JSON Schema`}
            hideLabel
            readOnly={readOnly}
            value={body.parameters}
            problems={problemsAt(problems, 'parameters')}
            onChange={(parameters) => change({ parameters })}
          />
        )}
      </Stack>
    </Input.Wrapper>
  );
}
