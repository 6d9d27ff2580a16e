import { useQuery } from '@tanstack/react-query';

import { allPages, api, unwrap } from '../api/client';

/** Every agent, archived ones too, with today's figures. */
export function useAgents() {
  return useQuery({
    queryKey: ['definitions', 'agents'],
    meta: { topics: ['runs'] },
    queryFn: () =>
      allPages((page) => unwrap(api.GET('/agents', { params: { query: { archived: true, ...page } } }))),
  });
}
