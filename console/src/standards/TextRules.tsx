// Exact rules about an agent's text, which guards and tests both have.
import { Checkbox, Input, Select, TagsInput, TextInput } from '@mantine/core';

import { unlessEmpty } from '../agents/agent';
import { NumberField } from '../agents/form/fields';
import formClasses from '../agents/form/form.module.css';
import { fieldsOf } from '../agents/shape';
import type { Problem, Schemas } from '../api/client';
import { errorAt } from '../definitions/problems';

type Rules = Schemas['TestChecks'];

interface WordsProps {
  label: string;
  value: string[] | null | undefined;
  error?: string;
  onChange: (words: string[] | undefined) => void;
}

function Words({ value, onChange, ...shown }: WordsProps) {
  return (
    <TagsInput
      {...shown}
      placeholder="Type, then press Enter"
      value={value ?? []}
      onChange={(words) => onChange(unlessEmpty(words))}
    />
  );
}

interface TextRulesProps {
  /** The agent's output schema. */
  output: unknown;
  rules: Rules;
  change: (parts: Rules) => void;
  /** Their paths start within the rules. */
  problems: Problem[];
}

export function TextRules({ output, rules, change, problems }: TextRulesProps) {
  const fields = [
    ...new Set([...Object.keys(fieldsOf(output) ?? {}), ...(rules.field ? [rules.field] : [])]),
  ];
  const loose = errorAt(problems.filter(({ path }) => path.length === 0));
  const length = (key: 'min_length' | 'max_length') => ({
    allowDecimal: false,
    placeholder: 'Any',
    value: rules[key],
    error: errorAt(problems, key),
    onChange: (value?: number | null) => change({ [key]: value }),
  });
  return (
    <>
      {fields.length > 0 && (
        <Select
          label="Looks at"
          placeholder="All of the answer’s text"
          clearable
          data={fields}
          value={rules.field ?? null}
          error={errorAt(problems, 'field')}
          onChange={(field) => change({ field: field ?? undefined })}
        />
      )}
      <div className={formClasses.columns}>
        <NumberField label="Fewest characters" {...length('min_length')} />
        <NumberField label="Most characters" {...length('max_length')} />
      </div>
      <div className={formClasses.columns}>
        <Words
          label="Must not say"
          value={rules.forbidden_words}
          error={errorAt(problems, 'forbidden_words')}
          onChange={(forbidden_words) => change({ forbidden_words })}
        />
        <Words
          label="Must say"
          value={rules.required_words}
          error={errorAt(problems, 'required_words')}
          onChange={(required_words) => change({ required_words })}
        />
      </div>
      <TextInput
        label="Must match this pattern"
        placeholder="A regular expression, such as ORD-[0-9]+"
        spellCheck={false}
        value={rules.pattern ?? ''}
        error={errorAt(problems, 'pattern')}
        onChange={(event) => change({ pattern: unlessEmpty(event.currentTarget.value) })}
      />
      <Checkbox
        label="Limit its links"
        checked={rules.allowed_links != null}
        onChange={(event) => change({ allowed_links: event.currentTarget.checked ? [] : undefined })}
      />
      {rules.allowed_links != null && (
        <TagsInput
          label="May link to"
          description="With none listed, it may not link at all."
          placeholder="example.com"
          value={rules.allowed_links}
          error={errorAt(problems, 'allowed_links')}
          onChange={(allowed_links) => change({ allowed_links })}
        />
      )}
      {loose && <Input.Error>{loose}</Input.Error>}
    </>
  );
}
