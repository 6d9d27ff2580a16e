import { keepPreviousData, useInfiniteQuery, useQuery } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';
import type { operations } from '../api/schema';

type Filter = NonNullable<operations['list_deliveries']['parameters']['query']>;

export function useDeliveries(filter: Filter) {
  return useInfiniteQuery({
    queryKey: ['deliveries', 'list', filter],
    queryFn: ({ pageParam: cursor, signal }) =>
      unwrap(api.GET('/deliveries', { params: { query: { limit: 50, ...filter, cursor } }, signal })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
  });
}

export function useDelivery(id: string) {
  return useQuery({
    queryKey: ['deliveries', 'one', id],
    queryFn: ({ signal }) => unwrap(api.GET('/deliveries/{id}', { params: { path: { id } }, signal })),
  });
}

export function useSuppressions(address: string | undefined) {
  return useInfiniteQuery({
    queryKey: ['deliveries', 'suppressions', address],
    queryFn: ({ pageParam: cursor, signal }) =>
      unwrap(api.GET('/suppressions', { params: { query: { address, cursor } }, signal })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
  });
}
