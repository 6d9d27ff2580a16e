import { useInfiniteQuery, useQuery } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../api/client';

export type System = Schemas['System'];

export const SYSTEM_KEY = ['system'];

/** Ages grow and leases run out with no change to announce. */
const REREAD_MS = 5000;

export function useSystem() {
  return useQuery({
    queryKey: SYSTEM_KEY,
    queryFn: ({ signal }) => unwrap(api.GET('/system', { signal })),
    refetchInterval: REREAD_MS,
  });
}

export function useSetAside() {
  return useInfiniteQuery({
    queryKey: [...SYSTEM_KEY, 'jobs'],
    queryFn: ({ pageParam: cursor, signal }) =>
      unwrap(api.GET('/system/jobs', { params: { query: { limit: 20, cursor } }, signal })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    refetchInterval: REREAD_MS,
  });
}
