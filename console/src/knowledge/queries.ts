import { useQuery } from '@tanstack/react-query';

import { allPages, api, type Schemas, unwrap } from '../api/client';
import { queryClient } from '../api/queries';

export type Status = Schemas['KnowledgeStatus'];

/** Every source's sync. It is read again often while one is behind, since embedding has no live topic. */
export function useStatus(name: string): Status | undefined {
  const { data } = useQuery({
    queryKey: ['knowledge', 'status'],
    meta: { topics: ['definitions', 'catalogs'] },
    queryFn: () => allPages((page) => unwrap(api.GET('/knowledge', { params: { query: page } }))),
    refetchInterval: ({ state }) =>
      state.data?.some((source) => source.state === 'syncing') ? 1000 : 15_000,
  });
  return data?.find((source) => source.name === name);
}

export const refreshKnowledge = () => queryClient.invalidateQueries({ queryKey: ['knowledge'] });
