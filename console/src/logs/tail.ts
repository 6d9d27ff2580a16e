// A page of the log that follows new runs, and keeps still while someone reads it.
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, useSyncExternalStore } from 'react';

import { api, type Schemas, unwrap } from '../api/client';
import { type Filters, toQuery } from './filters';

export const PAGE_SIZE = 50;

type RunPage = Schemas['RunPage'];

function onScroll(changed: () => void) {
  addEventListener('scroll', changed, { passive: true });
  return () => removeEventListener('scroll', changed);
}

export const useIsScrolled = () => useSyncExternalStore(onScroll, () => scrollY > 80);

/** While `still`, the rows stay where they are: each is kept current, and those that arrive are counted. */
export function useTail(filters: Filters, cursor: string | undefined, still: boolean) {
  const view = JSON.stringify([filters, cursor]);
  const query = useQuery({
    queryKey: ['runs', 'page', view],
    queryFn: ({ signal }) =>
      unwrap(
        api.GET('/runs', { params: { query: { ...toQuery(filters), cursor, limit: PAGE_SIZE } }, signal }),
      ),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const fresh = query.isPlaceholderData ? undefined : query.data;

  const [held, setHeld] = useState<{ view: string; page: RunPage }>();
  if (held && (!still || held.view !== view)) setHeld(undefined);
  else if (!held && still && fresh?.items.length) setHeld({ view, page: fresh });
  const catchUp = () => setHeld(undefined);

  if (!held || !fresh) return { ...query, arrived: 0, catchUp };
  const current = new Map(fresh.items.map((run) => [run.id, run]));
  const items = held.page.items.map((run) => current.get(run.id) ?? run);
  const shown = new Set(items.map(({ id }) => id));
  const arrived = fresh.items.filter(({ id }) => !shown.has(id)).length;
  return { ...query, data: { ...held.page, items }, arrived, catchUp };
}
