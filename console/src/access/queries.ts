import { queryOptions, useQuery } from '@tanstack/react-query';

import { allPages, api, unwrap } from '../api/client';
import { queryClient } from '../api/queries';

export const peopleQuery = queryOptions({
  queryKey: ['access', 'people'],
  async queryFn() {
    const [users, invitations] = await Promise.all([
      allPages((page) => unwrap(api.GET('/users', { params: { query: page } }))),
      allPages((page) => unwrap(api.GET('/invitations', { params: { query: page } }))),
    ]);
    return { users, invitations };
  },
});

export const keysQuery = queryOptions({
  queryKey: ['access', 'keys'],
  queryFn: () => allPages((page) => unwrap(api.GET('/keys', { params: { query: page } }))),
});

export const waysInQuery = queryOptions({
  queryKey: ['definitions', 'ways in'],
  queryFn: () => unwrap(api.GET('/sign-on')),
});

/** Undefined until it is known. */
export const useWaysIn = () => useQuery(waysInQuery).data;

/** Reads the lists again, and passes the answer on. */
export async function refreshed<T>(answer: T): Promise<T> {
  await queryClient.invalidateQueries({ queryKey: ['access'] });
  return answer;
}
