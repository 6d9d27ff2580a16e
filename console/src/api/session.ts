// Who is signed in, and what they may do.
import { queryOptions, useQuery } from '@tanstack/react-query';

import { api, hasStatus, type Schemas, unwrap } from './client';
import { queryClient, SESSION_KEY } from './queries';

export type Scope = Schemas['Scope'];

/** Null when nobody is signed in. */
export const sessionQuery = queryOptions({
  queryKey: SESSION_KEY,
  staleTime: 60_000,
  queryFn: () =>
    unwrap(api.GET('/session')).catch((error: unknown) => {
      if (hasStatus(error, 401)) return null;
      throw error;
    }),
});

export function useSession() {
  return useQuery(sessionQuery).data ?? undefined;
}

/** Whether to show a control. The server decides what is allowed. */
export function useCan(scope: Scope): boolean {
  return useSession()?.scopes.includes(scope) ?? false;
}

export const useIsSupport = () => useSession()?.role === 'support';

/** Forgets all that was read as someone else. Call it after signing in, before leaving the page. */
export function sessionChanged() {
  queryClient.removeQueries();
}

export async function signOut() {
  await unwrap(api.DELETE('/session'));
  sessionStorage.clear();
  location.assign('/sign-in');
}
