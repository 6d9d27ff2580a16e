import { keepPreviousData, useInfiniteQuery, useQuery } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../api/client';
import { useCan } from '../api/session';

export type Alert = Schemas['Alert'];

/** An alert resolves five minutes after all is well. One that nothing has told of waits far longer. */
const RECOVERY_MS = 10 * 60_000;

export const isRecovering = ({ resolves_at }: Alert) =>
  resolves_at != null && Date.parse(resolves_at) - Date.now() < RECOVERY_MS;

export function useAlerts(filter: { open?: boolean; search?: string }) {
  return useInfiniteQuery({
    queryKey: ['alerts', 'list', filter],
    queryFn: ({ pageParam: cursor, signal }) =>
      unwrap(api.GET('/alerts', { params: { query: { limit: 50, ...filter, cursor } }, signal })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
  });
}

/** Newest first. */
export function useOpenAlerts(): Alert[] {
  const query = useQuery({
    queryKey: ['alerts', 'open'],
    queryFn: ({ signal }) =>
      unwrap(api.GET('/alerts', { params: { query: { open: true, limit: 1000 } }, signal })),
    enabled: useCan('runs:read'),
  });
  return query.data?.items ?? [];
}
