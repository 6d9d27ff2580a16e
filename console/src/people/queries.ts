// Reading people, and what is known about them all.
import { keepPreviousData, queryOptions, useQuery } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../api/client';
import { refresh } from '../api/live';
import { queryClient } from '../api/queries';
import type { Filter } from '../filters/draft';

export type Profile = Schemas['Profile'];
export type Person = Schemas['ProfileSummary'];
export type Size = Schemas['AudienceSize'];

export const profileQuery = (id: string) =>
  queryOptions({
    queryKey: ['people', 'one', id],
    queryFn: ({ signal }) => unwrap(api.GET('/profiles/{id}', { params: { path: { id } }, signal })),
    meta: { topics: ['definitions'] },
  });

/** Takes a change's answer as the profile, and has the rest read again. */
export async function changed(call: Promise<Profile>): Promise<Profile> {
  const profile = await call;
  queryClient.setQueryData(profileQuery(profile.id).queryKey, profile);
  void refresh('people');
  return profile;
}

export function useProfileFields() {
  return useQuery({ queryKey: ['people', 'fields'], queryFn: () => unwrap(api.GET('/profile-fields')) });
}

export function useEventNames(): string[] {
  return useProfileFields().data?.events ?? [];
}

/** Exact in a small workspace. `where` is undefined for everyone. */
export function useEstimate(where: Filter | undefined, enabled = true) {
  return useQuery({
    // A filter's scan is too costly to repeat at every event.
    queryKey: [where ? 'definitions' : 'people', 'estimate', where],
    queryFn: ({ signal }) => unwrap(api.POST('/audiences/estimate', { body: { where }, signal })),
    enabled,
    refetchInterval: 15_000,
    placeholderData: keepPreviousData,
  });
}

/** The text of a filter for one segment. */
export const inSegment = (name: string) => `segment = "${name}"`;
