// One run, followed until it ends.
import { useQuery } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';
import { hasEnded, type Run } from './outcomes';

const POLL_MS = 500;

export function useRun(id: string) {
  return useQuery({
    queryKey: ['run', id],
    queryFn: ({ signal }) => unwrap(api.GET('/runs/{id}', { params: { path: { id } }, signal })),
    refetchInterval: ({ state: { data } }) => (data && !hasEnded(data) ? POLL_MS : false),
  });
}

export function useRunEvents(run: Run) {
  return useQuery({
    queryKey: ['run', run.id, 'events', hasEnded(run)],
    queryFn: async ({ signal }) =>
      (await unwrap(api.GET('/runs/{id}/events', { params: { path: { id: run.id } }, signal }))).items,
    refetchInterval: !hasEnded(run) && 4 * POLL_MS,
  });
}
