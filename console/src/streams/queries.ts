import { useQuery } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';

/** Absent unless it is published. A backlog changes with every run, so it is polled. */
export function useStreamStatus(name: string) {
  const query = useQuery({
    queryKey: ['definitions', 'event-streams'],
    queryFn: ({ signal }) =>
      unwrap(api.GET('/event-streams', { params: { query: { limit: 1000 } }, signal })),
    // Counting a long one takes the database a while.
    refetchInterval: ({ state }) => (state.data?.items.some(({ backlog }) => backlog > 1e6) ? 20_000 : 3000),
  });
  return query.data?.items.find((stream) => stream.name === name);
}
