// The input that a draft is tried on: typed values, or a row of a catalog.
import { useDebouncedValue } from '@mantine/hooks';

import { type Catalog, own, useCatalogs } from '../../catalogs/catalog';
import { store, useStored } from '../../ui/stored';
import type { Agent, Values } from '../agent';
import { useCatalogRows } from '../catalogRows';

interface Choice {
  source: 'typed' | 'row';
  typed: Values;
  catalog?: string;
  /** The column that was picked for an input, in that catalog. */
  columns?: Record<string, string | null>;
  search?: string;
  /** Among the rows that match. */
  place?: number;
}

export type Sample = ReturnType<typeof useSample>;

// It may be a customer's data, so it is forgotten with the tab, or on signing out.
const keyOf = (agent: string) => `errand:sample:${agent}`;

/** Has a new agent's page open with these values. */
export function offerSample(agent: string, typed: Values) {
  store('sessionStorage', keyOf(agent), { source: 'typed', typed } satisfies Choice);
}

function firstChoice({ used_by, body }: Agent): Choice {
  const catalog = used_by.find(({ kind }) => kind === 'catalog')?.name;
  return { source: catalog ? 'row' : 'typed', catalog, typed: body.examples?.[0]?.input ?? {} };
}

const hasColumn = ({ columns }: Catalog, input: string) =>
  input === 'id' || columns.some(({ name }) => name.toLowerCase() === input.toLowerCase());

const fieldOf = ({ fields }: Catalog, agent: string) => fields.find(({ spec }) => spec.agent === agent);

/** One that the agent fills, or else the one with most of its inputs. */
function bestSuited(catalogs: Catalog[], agent: string, inputs: string[]): Catalog | undefined {
  const suits = (catalog: Catalog) =>
    fieldOf(catalog, agent) ? inputs.length + 1 : inputs.filter((input) => hasColumn(catalog, input)).length;
  return [...catalogs].sort((a, b) => suits(b) - suits(a))[0];
}

/** The inputs that no column of their own name feeds, each with the column that the person or a field gives it. */
function feedsOf(catalog: Catalog, agent: string, inputs: string[], picked: Choice['columns']) {
  const given = { ...fieldOf(catalog, agent)?.spec.inputs, ...picked };
  return inputs
    .map((input) => ({ input, column: own(given, input) ?? null }))
    .filter(({ input, column }) => !hasColumn(catalog, input) || (column ?? input) !== input);
}

/** `inputs` are those that the draft lists. */
export function useSample(agent: Agent, inputs: string[]) {
  const [stored, setChoice] = useStored<Choice>('sessionStorage', keyOf(agent.name));
  const choice = stored ?? firstChoice(agent);
  const catalogs = useCatalogs().data ?? [];
  const catalog =
    catalogs.find(({ name }) => name === choice.catalog) ?? bestSuited(catalogs, agent.name, inputs);
  const feeds = catalog ? feedsOf(catalog, agent.name, inputs, choice.columns) : [];
  const [search] = useDebouncedValue(choice.search ?? '', 300);
  const rows = useCatalogRows(choice.source === 'row' ? catalog?.name : undefined, search);

  const items = rows.data?.items ?? [];
  const place = Math.min(choice.place ?? 0, items.length - 1);
  const row = items[place];
  const fed = Object.fromEntries(
    feeds.flatMap(({ input, column }) =>
      column ? [[input, own(row?.values, column) ?? null] as const] : [],
    ),
  );
  const ofRow = rows.isLoading ? undefined : row ? { id: row.id, ...row.values, ...fed } : {};

  return {
    ...choice,
    catalog,
    catalogs: catalogs.map(({ name }) => name),
    feeds,
    rows,
    place,
    /** Undefined while a row is on its way. */
    input: (choice.source === 'typed' ? choice.typed : ofRow) as Values | undefined,
    choose: (parts: Partial<Choice>) => setChoice({ ...choice, ...parts }),
  };
}
