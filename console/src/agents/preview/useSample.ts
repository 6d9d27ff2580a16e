// The input that a draft is tried on: typed values, or a row of a catalog.
import { useDebouncedValue } from '@mantine/hooks';

import { usePublishedNames } from '../../definitions/hooks';
import { store, useStored } from '../../ui/stored';
import type { Agent, Values } from '../agent';
import { useCatalogRows } from '../catalogRows';

interface Choice {
  source: 'typed' | 'row';
  typed: Values;
  catalog?: string;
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

export function useSample(agent: Agent) {
  const [stored, setChoice] = useStored<Choice>('sessionStorage', keyOf(agent.name));
  const choice = stored ?? firstChoice(agent);
  const catalogs = usePublishedNames('catalog');
  const catalog = choice.catalog ?? catalogs[0];
  const [search] = useDebouncedValue(choice.search ?? '', 300);
  const rows = useCatalogRows(choice.source === 'row' ? catalog : undefined, search);

  const items = rows.data?.items ?? [];
  const place = Math.min(choice.place ?? 0, items.length - 1);
  const row = items[place];
  const ofRow = rows.isLoading ? undefined : row ? { id: row.id, ...row.values } : {};

  return {
    ...choice,
    catalog,
    catalogs,
    rows,
    place,
    /** Undefined while a row is on its way. */
    input: (choice.source === 'typed' ? choice.typed : ofRow) as Values | undefined,
    choose: (parts: Partial<Choice>) => setChoice({ ...choice, ...parts }),
  };
}
