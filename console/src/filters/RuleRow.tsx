import { Select, TagsInput, TextInput } from '@mantine/core';

import type { Rule } from './draft';
import { FieldPicker } from './FieldPicker';
import classes from './filters.module.css';
import { type FilterField, IN_PLACE, IS, OPERATORS, operatorsFor, WIDE_LIST } from './operators';

interface RuleRowProps {
  rule: Rule;
  fields: FilterField[];
  noun: string;
  onChange: (rule: Rule) => void;
}

export function RuleRow({ rule, fields, noun, onChange }: RuleRowProps) {
  const fieldOf = (name: string) => fields.find((field) => field.name === name);
  const current = fieldOf(rule.field);
  // The text form can pair a field with any operator.
  const operators = new Set([...operatorsFor(current), rule.operator]);

  const chooseField = (field: string) => {
    const next = fieldOf(field);
    const offered = operatorsFor(next);
    const operator = offered.includes(rule.operator) ? rule.operator : (offered[0] ?? IS);
    const isAlike = next?.kind === current?.kind && !next?.choices && !current?.choices;
    onChange({ ...rule, field, operator, values: isAlike ? rule.values : [] });
  };
  const chooseOperator = (label: string | null) => {
    const operator = OPERATORS.find((other) => other.label === label) ?? rule.operator;
    const values = rule.values.filter(Boolean).slice(0, operator.takes === 'list' ? undefined : 1);
    onChange({ ...rule, operator, values });
  };

  return (
    <div className={classes.rule} data-measured={current?.variant}>
      <FieldPicker fields={fields} noun={noun} value={rule.field} onChange={chooseField} />
      <Select
        size="xs"
        aria-label="Comparison"
        allowDeselect={false}
        comboboxProps={WIDE_LIST}
        data={[...operators].map(({ label }) => label)}
        value={rule.operator.label}
        onChange={chooseOperator}
      />
      <ValueInput rule={rule} field={current} onChange={(values) => onChange({ ...rule, values })} />
    </div>
  );
}

interface ValueInputProps {
  rule: Rule;
  field?: FilterField;
  onChange: (values: string[]) => void;
}

function ValueInput({ rule: { operator, values }, field, onChange }: ValueInputProps) {
  const choices = field?.kind === 'boolean' ? ['true', 'false'] : field?.choices;
  if (operator.takes === 'nothing') return null;
  if (operator.takes === 'list') {
    const placeholder = values.length === 0 ? 'Type, then Enter' : undefined;
    return (
      <TagsInput size="xs" aria-label="Values" placeholder={placeholder} value={values} onChange={onChange} />
    );
  }
  if (choices) {
    return (
      <Select
        size="xs"
        aria-label="Value"
        placeholder="Value"
        nothingFoundMessage="There are none yet"
        comboboxProps={IN_PLACE}
        data={[...new Set([...choices, ...values])]}
        value={values[0] ?? null}
        onChange={(value) => onChange(value ? [value] : [])}
      />
    );
  }
  return (
    <TextInput
      size="xs"
      aria-label="Value"
      placeholder={operator.example ?? (field?.kind === 'time' ? '2024-01-31, or today' : 'Value')}
      value={values[0] ?? ''}
      onChange={(event) => onChange([event.currentTarget.value])}
    />
  );
}
