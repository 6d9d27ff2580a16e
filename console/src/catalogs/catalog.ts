// Catalogs as the API gives them, and the queries that read them.
import { useQuery } from '@tanstack/react-query';

import { allPages, api, type Schemas, unwrap } from '../api/client';
import { formatValue } from '../ui/format';

export type Catalog = Schemas['Catalog'];
export type Column = Schemas['CatalogColumn'];
export type ColumnKind = Schemas['ColumnKind'];
export type Item = Schemas['Item'];
export type Field = Schemas['Field'];
export type FieldSpec = Schemas['FieldSpec'];

export function useCatalogs() {
  return useQuery({
    queryKey: ['catalogs', 'list'],
    meta: { topics: ['definitions'] },
    queryFn: () => allPages((page) => unwrap(api.GET('/catalogs', { params: { query: page } }))),
  });
}

export function useCatalog(name: string) {
  return useQuery({
    queryKey: ['catalogs', 'one', name],
    meta: { topics: ['definitions'] },
    queryFn: ({ signal }) => unwrap(api.GET('/catalogs/{name}', { params: { path: { name } }, signal })),
  });
}

/** A column may be called `constructor`, which every object seems to have. */
export function own<T>(record: Record<string, T> | null | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** What a person would call a row: its key, or else its first value. */
export function rowTitle({ key, columns }: Catalog, { values }: Item): string {
  const naming = key.length > 0 ? key : columns.slice(0, 1).map(({ name }) => name);
  const parts = naming.map((name) => String(own(values, name) ?? '').slice(0, 80));
  return parts.filter(Boolean).join(' · ') || 'Row';
}

export const attachedFields = ({ fields }: Catalog) => fields.filter(({ state }) => state !== 'detached');

/** A value as it is edited and copied. */
export function wholeText({ values }: Item, { name }: Column): string {
  return formatValue(own(values, name));
}

/** The key, and the columns that a field reads and fills, with the filled ones last. */
export function columnsAround({ columns }: Catalog, field: Field): Column[] {
  const read = Object.values(field.spec.inputs ?? {});
  const filled = columns.filter(({ name }) => field.columns.includes(name));
  const others = columns.filter(
    (column) => (column.key || read.includes(column.name)) && !filled.includes(column),
  );
  return [...others, ...filled];
}
