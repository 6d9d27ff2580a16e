// What the server knows of journeys beside their documents. All of it keeps itself current.
import { keepPreviousData, useInfiniteQuery, useQuery } from '@tanstack/react-query';

import { allPages, api, type Schemas, unwrap } from '../api/client';
import type { Journey } from './journey';

export type Figures = Schemas['JourneyFigures'];
export type Entry = Schemas['Entry'];

/** Archived ones too. */
export function useJourneys() {
  return useQuery({
    queryKey: ['journeys', 'list'],
    meta: { topics: ['definitions'] },
    queryFn: () => allPages((page) => unwrap(api.GET('/journeys', { params: { query: page } }))),
  });
}

export function useFigures({ name, published }: Journey) {
  return useQuery({
    queryKey: ['journeys', 'figures', name],
    meta: { topics: ['definitions'] },
    enabled: published != null,
    queryFn: () => unwrap(api.GET('/journeys/{name}', { params: { path: { name } } })),
  });
}

export function useEntries(
  name: string,
  filter: { profile?: string; state?: Entry['state']; step?: string },
) {
  return useInfiniteQuery({
    queryKey: ['journeys', 'entries', name, filter],
    initialPageParam: undefined as string | undefined,
    queryFn: ({ pageParam: cursor }) =>
      unwrap(
        api.GET('/journeys/{name}/entries', { params: { path: { name }, query: { ...filter, cursor } } }),
      ),
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
  });
}

export function useEntry(name: string, id: string | undefined) {
  return useQuery({
    queryKey: ['journeys', 'entry', name, id],
    enabled: id !== undefined,
    queryFn: () =>
      unwrap(api.GET('/journeys/{name}/entries/{id}', { params: { path: { name, id: id ?? '' } } })),
  });
}
