// An answer that a person writes, for a fallback or an example, in the controls that suit the output.
import { Input, Select, Stack, TagsInput, Textarea } from '@mantine/core';

import type { Problem } from '../../api/client';
import { errorAt, problemsAt } from '../../definitions/problems';
import { LiquidEditor } from '../../editors/LiquidEditor';
import { formatValue } from '../../ui/format';
import { isRecord } from '../../ui/values';
import { fieldsOf, readShape } from '../shape';
import { CellField, JsonField, numberOrText } from './fields';

interface AnswerProps {
  label: string;
  schema: unknown;
  value: unknown;
  onChange: (value: unknown) => void;
  /** Their paths start within the answer. */
  problems: Problem[];
  readOnly: boolean;
  /** Given if texts are Liquid. */
  variables?: string[];
}

export const YES_NO = [
  { value: 'true', label: 'Yes' },
  { value: 'false', label: 'No' },
];

function OneValue({ label, schema, value, onChange, problems, readOnly, variables }: AnswerProps) {
  const { type, choices } = readShape(schema);
  const text = formatValue(value);
  const field = { label, error: errorAt(problems) };
  const editor = { label, problems, readOnly, minLines: 1 };

  if (type === 'custom') return <JsonField {...editor} minLines={3} value={value} onChange={onChange} />;
  if (type === 'list') {
    const items = Array.isArray(value) ? value.map(formatValue) : [];
    return (
      <TagsInput
        {...field}
        placeholder="Type, then press Enter"
        splitChars={[]}
        value={items}
        onChange={onChange}
      />
    );
  }
  if (type === 'number' || type === 'integer') {
    return <CellField {...field} parse={numberOrText} value={value} onChange={onChange} />;
  }
  if (type === 'string' || /\{[{%]/.test(text)) {
    if (variables) return <LiquidEditor {...editor} variables={variables} value={text} onChange={onChange} />;
    return (
      <Textarea {...field} autosize value={text} onChange={(event) => onChange(event.currentTarget.value)} />
    );
  }
  if (type === 'choice') {
    return (
      <Select
        {...field}
        data={[...new Set(choices)]}
        value={text || null}
        allowDeselect={false}
        onChange={onChange}
      />
    );
  }
  const pick = (picked: string | null) => onChange(picked === 'true');
  return <Select {...field} data={YES_NO} value={text || null} allowDeselect={false} onChange={pick} />;
}

export function AnswerInput(props: AnswerProps) {
  const fields = fieldsOf(props.schema);
  if (!fields) return <OneValue {...props} />;

  const given = isRecord(props.value) ? props.value : {};
  const set = (name: string, value: unknown) =>
    props.onChange(
      Object.fromEntries(Object.keys(fields).map((key) => [key, key === name ? value : given[key]])),
    );
  const ofWhole = errorAt(props.problems.filter(({ path }) => !Object.hasOwn(fields, path[0] ?? '')));
  return (
    <Stack gap={8} role="group" aria-label={props.label}>
      {Object.entries(fields).map(([name, schema]) => (
        <OneValue
          {...props}
          key={name}
          label={name}
          schema={schema}
          value={given[name]}
          problems={problemsAt(props.problems, name)}
          onChange={(value) => set(name, value)}
        />
      ))}
      {ofWhole && <Input.Error>{ofWhole}</Input.Error>}
    </Stack>
  );
}

/** The problems below a path, with paths that start there. */
export function problemsWithin(problems: Problem[], ...path: string[]): Problem[] {
  return problemsAt(problems, ...path).map((problem) => ({
    ...problem,
    path: problem.path.slice(path.length),
  }));
}

/** A first answer that fits an output, to be edited. */
export function blankAnswer(schema: unknown): unknown {
  const fields = fieldsOf(schema);
  if (fields)
    return Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, blankAnswer(field)]));
  const { type, choices } = readShape(schema);
  return {
    string: '',
    choice: choices[0] ?? '',
    boolean: false,
    number: 0,
    integer: 0,
    list: [],
    custom: {},
  }[type];
}
