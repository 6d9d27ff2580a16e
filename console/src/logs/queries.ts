// One run, followed until it ends.
import { useQuery } from '@tanstack/react-query';

import { api, exactly, unwrap } from '../api/client';
import type { RunEvent } from '../plans/calls';
import { hasEnded, type Run } from './outcomes';

const POLL_MS = 500;

/** A run that waits may do so for days. */
export const pollingOf = (run: Run | undefined) =>
  run && !hasEnded(run) ? POLL_MS * (run.state === 'waiting' ? 6 : 1) : false;

export function useRun(id: string) {
  return useQuery({
    queryKey: ['run', id],
    queryFn: ({ signal }) => unwrap(api.GET('/runs/{id}', { params: { path: { id } }, signal })),
    refetchInterval: ({ state: { data } }) => pollingOf(data),
  });
}

export function useRunEvents(run: Run) {
  return useQuery({
    queryKey: ['run', run.id, 'events', run.state],
    queryFn: async ({ signal }) =>
      (
        await exactly<{ items: RunEvent[] }>(
          api.GET('/runs/{id}/events', { params: { path: { id: run.id } }, signal, parseAs: 'text' }),
        )
      ).items,
    structuralSharing: false,
    refetchInterval: !hasEnded(run) && 4 * POLL_MS,
  });
}
