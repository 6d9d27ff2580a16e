// The catalog row that a conversation is about.
import { Select } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useState } from 'react';

import { useCatalogRows } from '../agents/catalogRows';
import { type Catalog, rowTitle, useCatalogs } from '../catalogs/catalog';

export interface Subject {
  catalog: string;
  id?: string;
  title?: string;
}

interface SubjectProps<Value> {
  value: Value;
  onChange: (subject: Subject | undefined) => void;
}

function RowSelect({ catalog, value, onChange }: SubjectProps<Subject> & { catalog: Catalog }) {
  const [typed, setTyped] = useState('');
  const [search] = useDebouncedValue(typed === value.title ? '' : typed.trim(), 250);
  const rows = useCatalogRows(catalog.name, search).data?.items ?? [];
  const titles = new Map(rows.map((row) => [row.id, rowTitle(catalog, row)]));
  if (value.id) titles.set(value.id, value.title ?? value.id);
  return (
    <Select
      label="Row"
      placeholder="Search its rows"
      searchable
      nothingFoundMessage="Nothing matches"
      data={[...titles].map(([id, label]) => ({ value: id, label }))}
      filter={({ options }) => options}
      value={value.id ?? null}
      onSearchChange={setTyped}
      onChange={(id) => onChange({ catalog: catalog.name, ...(id && { id, title: titles.get(id) }) })}
    />
  );
}

export function SubjectField({ value, onChange }: SubjectProps<Subject | undefined>) {
  const catalogs = useCatalogs().data ?? [];
  const catalog = catalogs.find(({ name }) => name === value?.catalog);
  return (
    <>
      <Select
        label="About a row of"
        placeholder="No catalog"
        searchable
        clearable
        data={[...new Set([...catalogs.map(({ name }) => name), ...(value ? [value.catalog] : [])])]}
        value={value?.catalog ?? null}
        onChange={(name) => onChange(name ? { catalog: name } : undefined)}
      />
      {catalog && value && (
        <RowSelect key={catalog.name} catalog={catalog} value={value} onChange={onChange} />
      )}
    </>
  );
}
