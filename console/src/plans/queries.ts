import { skipToken, useQuery } from '@tanstack/react-query';

import { api, exactly } from '../api/client';
import { pollingOf } from '../logs/queries';
import type { Plan } from './calls';

/** The whole plan that a run is part of, followed until it ends. */
export function usePlan(id: string | undefined) {
  return useQuery({
    queryKey: ['run', id, 'plan'],
    queryFn: id
      ? ({ signal }) =>
          exactly<Plan>(api.GET('/runs/{id}/plan', { params: { path: { id } }, signal, parseAs: 'text' }))
      : skipToken,
    structuralSharing: false,
    refetchInterval: ({ state: { data } }) => pollingOf(data?.runs[0]?.run),
  });
}
