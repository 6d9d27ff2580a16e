import { useQuery } from '@tanstack/react-query';

import { allPages, api, unwrap } from '../api/client';

/** Those that are published. */
export function useChannels() {
  return useQuery({
    queryKey: ['definitions', 'channels'],
    queryFn: () => allPages((page) => unwrap(api.GET('/channels', { params: { query: page } }))),
  });
}

export const useChannel = (name: string) => useChannels().data?.find((channel) => channel.name === name);
