import { Select } from '@mantine/core';

import { type FilterField, WIDE_LIST } from './operators';

interface FieldPickerProps {
  fields: FilterField[];
  noun: string;
  value: string;
  onChange: (field: string) => void;
}

/** Of the variants of one thing, the list has the first, and a second list has them all. */
export function FieldPicker({ fields, noun, value, onChange }: FieldPickerProps) {
  const chosen = fields.find(({ name }) => name === value);
  const variants = chosen?.variant
    ? fields.filter(({ variant, label }) => variant && label === chosen.label)
    : [];
  const heads = fields.filter(({ variant, label }, index) => !variant || fields[index - 1]?.label !== label);
  // The text form can name any field.
  const listed: FilterField[] = chosen || !value ? heads : [{ name: value, kind: 'string' }, ...heads];
  const unique = [...new Map(listed.map((field) => [field.name, field])).values()];
  const itemsOf = (group?: string) =>
    unique
      .filter((field) => field.group === group)
      .map(({ name, label }) => ({ value: name, label: label ?? name }));
  const groups = [...new Set(unique.flatMap(({ group }) => group ?? []))];

  return (
    <>
      <Select
        size="xs"
        aria-label={noun}
        placeholder={noun}
        searchable
        allowDeselect={false}
        nothingFoundMessage="Nothing has that name"
        comboboxProps={WIDE_LIST}
        data={[...itemsOf(), ...groups.map((group) => ({ group, items: itemsOf(group) }))]}
        value={(variants[0]?.name ?? value) || null}
        onFocus={(event) => event.currentTarget.select()}
        onChange={(field) => field && onChange(field)}
      />
      {variants.length > 0 && (
        <Select
          size="xs"
          aria-label="Measure"
          allowDeselect={false}
          comboboxProps={WIDE_LIST}
          data={variants.map(({ name, variant = name }) => ({ value: name, label: variant }))}
          value={value}
          onChange={(field) => field && onChange(field)}
        />
      )}
    </>
  );
}
