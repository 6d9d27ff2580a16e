// Checks and evaluations. Their keys open with `definitions`, since any edit may change or outdate them.
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useInfiniteQuery, useMutation, useQuery } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';
import { queryClient } from '../api/queries';
import type { JourneyBody } from '../journeys/journey';

const KEY = ['definitions', 'standards'];

/** A first reading that is on its way may be from before the change, and would otherwise be taken as current. */
async function reread() {
  await queryClient.cancelQueries({ queryKey: KEY });
  await queryClient.invalidateQueries({ queryKey: KEY });
}

/** A journey as it stands in the editor, saved or not. */
export interface Subject {
  name: string;
  body: JourneyBody;
  /** Without any, an evaluation is kept under the number of the latest version. */
  hasEdits?: boolean;
}

/** The exact checks that there are, and the ready-made rulesets. */
export function useCatalogue() {
  return useQuery({
    queryKey: ['standard-checks'],
    queryFn: () => unwrap(api.GET('/standards/checks')),
    staleTime: Infinity,
  });
}

/** The built-in checks and every standard that applies, shortly after each edit. No model is called. */
export function useChecks({ name, body }: Subject) {
  const [text] = useDebouncedValue(JSON.stringify(body), 250);
  return useQuery({
    queryKey: [...KEY, 'check', name, text],
    queryFn: ({ signal }) =>
      unwrap(
        api.POST('/journeys/{name}/check', {
          params: { path: { name } },
          body: { body: JSON.parse(text) as JourneyBody },
          signal,
        }),
      ),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

export type Checks = ReturnType<typeof useChecks>;

/** Has a model judge the plain-language rules, where they are not judged yet, and keeps the results. */
export function useEvaluate({ name, body, hasEdits }: Subject) {
  return useMutation({
    mutationFn: () =>
      unwrap(
        api.POST('/journeys/{name}/evaluations', {
          params: { path: { name } },
          body: hasEdits ? { body } : {},
        }),
      ),
    onSuccess: reread,
  });
}

export function useEvaluations(query: { journey?: string; standard?: string }) {
  return useInfiniteQuery({
    queryKey: [...KEY, 'evaluations', query],
    initialPageParam: undefined as string | undefined,
    queryFn: ({ pageParam: cursor }) =>
      unwrap(api.GET('/evaluations', { params: { query: { ...query, cursor } } })),
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
  });
}

export function useEvaluation(id: string) {
  return useQuery({
    queryKey: [...KEY, 'evaluation', id],
    queryFn: () => unwrap(api.GET('/evaluations/{id}', { params: { path: { id } } })),
  });
}

/** Its errors are for the form to show. */
export function useWaive({ name, body }: Subject, key: string) {
  return useMutation({
    meta: { inlineError: true },
    mutationFn: (reason: string) =>
      unwrap(
        api.POST('/journeys/{name}/waivers', { params: { path: { name } }, body: { key, reason, body } }),
      ),
    onSuccess: reread,
  });
}

export function useWithdrawWaiver({ name }: Subject, key: string) {
  return useMutation({
    mutationFn: () =>
      unwrap(api.DELETE('/journeys/{name}/waivers/{key}', { params: { path: { name, key } } })),
    onSuccess: reread,
  });
}
