// What the server knows of test sets beside their documents. All of it keeps itself current.
import { keepPreviousData, useInfiniteQuery, useMutation, useQuery } from '@tanstack/react-query';

import { allPages, api, type Schemas, unwrap } from '../api/client';
import { refresh } from '../api/live';
import type { paths } from '../api/schema';
import { useDefinition } from '../definitions/hooks';

export const reread = () => refresh('tests');

/** The latest version of a set's agent, for its inputs, output and tools. */
export const useAgentBody = (name: string) => useDefinition('agent', name).data?.body;

export function useTestSets(agent?: string) {
  return useQuery({
    queryKey: ['tests', 'sets', agent],
    meta: { topics: ['definitions'] },
    queryFn: () =>
      allPages((page) => unwrap(api.GET('/test-sets', { params: { query: { agent, ...page } } }))),
  });
}

const paged = {
  initialPageParam: undefined as string | undefined,
  getNextPageParam: (page: { next_cursor?: string | null }) => page.next_cursor,
};

/** Those that were imported, or saved from a run. */
export function useStoredCases(name: string, q: string | undefined) {
  return useInfiniteQuery({
    ...paged,
    queryKey: ['tests', 'cases', name, q],
    queryFn: ({ pageParam: cursor }) =>
      unwrap(api.GET('/test-sets/{name}/cases', { params: { path: { name }, query: { q, cursor } } })),
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
  });
}

export function useTests(set: string) {
  return useInfiniteQuery({
    ...paged,
    queryKey: ['tests', 'list', set],
    queryFn: ({ pageParam: cursor }) => unwrap(api.GET('/tests', { params: { query: { set, cursor } } })),
    select: ({ pages }) => pages.flatMap(({ items }) => items),
  });
}

export function useReport(id: string) {
  return useQuery({
    queryKey: ['tests', 'report', id],
    queryFn: () => unwrap(api.GET('/tests/{id}/report', { params: { path: { id } } })),
  });
}

export type ResultFilter = NonNullable<paths['/api/v1/tests/{id}/results']['get']['parameters']['query']>;

export function useResults(id: string, filter: ResultFilter) {
  return useInfiniteQuery({
    ...paged,
    queryKey: ['tests', 'results', id, filter],
    queryFn: ({ pageParam: cursor }) =>
      unwrap(api.GET('/tests/{id}/results', { params: { path: { id }, query: { ...filter, cursor } } })),
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
  });
}

export function useResult(id: string, place: number) {
  return useQuery({
    queryKey: ['tests', 'result', id, place],
    queryFn: () =>
      unwrap(api.GET('/tests/{id}/results/{place}', { params: { path: { id, place: String(place) } } })),
  });
}

/** The sets that a version of an agent must pass before it is published. */
export function useRequirements(name: string, version: number) {
  return useQuery({
    queryKey: ['tests', 'required', name, version],
    meta: { topics: ['definitions'] },
    gcTime: 0,
    queryFn: async () =>
      (
        await unwrap(
          api.GET('/agents/{name}/required-tests', { params: { path: { name }, query: { version } } }),
        )
      ).items,
  });
}

export type Plan = Schemas['TestRequest'];

export function useEstimate(name: string, plan: Plan, enabled = true) {
  return useQuery({
    queryKey: ['test-estimate', name, plan],
    enabled,
    gcTime: 0,
    placeholderData: keepPreviousData,
    queryFn: () => unwrap(api.POST('/test-sets/{name}/estimate', { params: { path: { name } }, body: plan })),
  });
}

/** Its errors are for the dialog to show. */
export function useStartTest(name: string) {
  return useMutation({
    meta: { inlineError: true },
    mutationFn: (plan: Plan) =>
      unwrap(api.POST('/test-sets/{name}/tests', { params: { path: { name } }, body: plan })),
    onSuccess: reread,
  });
}
