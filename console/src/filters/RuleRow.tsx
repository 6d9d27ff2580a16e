import { Select, TagsInput, TextInput } from '@mantine/core';

import type { Rule } from './draft';
import classes from './filters.module.css';
import { type FilterField, IS, OPERATORS, operatorsFor } from './operators';

/** In a portal, a click on an option would count as a click outside the popover that holds the builder. */
export const IN_PLACE = { withinPortal: false, floatingStrategy: 'fixed', position: 'bottom-start' } as const;
const WIDE_LIST = { ...IN_PLACE, width: 220 };

interface RuleRowProps {
  rule: Rule;
  fields: FilterField[];
  noun: string;
  onChange: (rule: Rule) => void;
}

export function RuleRow({ rule, fields, noun, onChange }: RuleRowProps) {
  const kindOf = (name: string) => fields.find((field) => field.name === name)?.kind;
  // The text form can name any field and pair it with any operator.
  const names = new Set([...fields.map(({ name }) => name), rule.field].filter(Boolean));
  const operators = new Set([...operatorsFor(kindOf(rule.field)), rule.operator]);

  const chooseField = (field: string) => {
    const offered = operatorsFor(kindOf(field));
    const operator = offered.includes(rule.operator) ? rule.operator : (offered[0] ?? IS);
    onChange({ ...rule, field, operator, values: kindOf(field) === kindOf(rule.field) ? rule.values : [] });
  };
  const chooseOperator = (label: string | null) => {
    const operator = OPERATORS.find((other) => other.label === label) ?? rule.operator;
    const values = rule.values.filter(Boolean).slice(0, operator.takes === 'list' ? undefined : 1);
    onChange({ ...rule, operator, values });
  };

  return (
    <div className={classes.rule}>
      <Select
        size="xs"
        aria-label={noun}
        placeholder={noun}
        searchable
        allowDeselect={false}
        nothingFoundMessage="Nothing has that name"
        comboboxProps={WIDE_LIST}
        data={[...names]}
        value={rule.field || null}
        onFocus={(event) => event.currentTarget.select()}
        onChange={(field) => field && chooseField(field)}
      />
      <Select
        size="xs"
        aria-label="Comparison"
        allowDeselect={false}
        comboboxProps={WIDE_LIST}
        data={[...operators].map(({ label }) => label)}
        value={rule.operator.label}
        onChange={chooseOperator}
      />
      <ValueInput
        rule={rule}
        kind={kindOf(rule.field)}
        onChange={(values) => onChange({ ...rule, values })}
      />
    </div>
  );
}

interface ValueInputProps {
  rule: Rule;
  kind?: FilterField['kind'];
  onChange: (values: string[]) => void;
}

function ValueInput({ rule: { operator, values }, kind, onChange }: ValueInputProps) {
  if (operator.takes === 'nothing') return null;
  if (operator.takes === 'list') {
    const placeholder = values.length === 0 ? 'Type, then Enter' : undefined;
    return (
      <TagsInput size="xs" aria-label="Values" placeholder={placeholder} value={values} onChange={onChange} />
    );
  }
  if (kind === 'boolean') {
    return (
      <Select
        size="xs"
        aria-label="Value"
        placeholder="Value"
        comboboxProps={IN_PLACE}
        data={[...new Set(['true', 'false', ...values])]}
        value={values[0] ?? null}
        onChange={(value) => onChange(value ? [value] : [])}
      />
    );
  }
  return (
    <TextInput
      size="xs"
      aria-label="Value"
      placeholder={operator.example ?? (kind === 'time' ? '2024-01-31, or today' : 'Value')}
      value={values[0] ?? ''}
      onChange={(event) => onChange([event.currentTarget.value])}
    />
  );
}
