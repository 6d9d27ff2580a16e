import { keepPreviousData, skipToken, useInfiniteQuery, useMutation, useQuery } from '@tanstack/react-query';

import { api, exactly, idempotencyKey, type Schemas, unwrap } from '../api/client';
import { refresh } from '../api/live';
import { queryClient } from '../api/queries';
import type { operations } from '../api/schema';
import type { Detail } from './wording';

type Filter = NonNullable<operations['list_conversations']['parameters']['query']>;

export function useConversations(filter: Filter) {
  return useInfiniteQuery({
    queryKey: ['conversations', 'list', filter],
    queryFn: ({ pageParam: cursor, signal }) =>
      unwrap(api.GET('/conversations', { params: { query: { limit: 50, ...filter, cursor } }, signal })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
  });
}

export function useConversation(id: string | undefined) {
  return useQuery({
    queryKey: ['conversations', 'one', id],
    queryFn: id
      ? ({ signal }) =>
          exactly<Detail>(
            api.GET('/conversations/{id}', { params: { path: { id } }, signal, parseAs: 'text' }),
          )
      : skipToken,
    structuralSharing: false,
  });
}

/** Null for a run that no conversation began. */
export function useConversationOf(run: string | undefined) {
  return useQuery({
    queryKey: ['conversation-of', run],
    queryFn: run
      ? async ({ signal }) =>
          (await unwrap(api.GET('/conversations', { params: { query: { run } }, signal }))).items[0] ?? null
      : skipToken,
  });
}

export function useFeed() {
  return useQuery({
    queryKey: ['conversations', 'feed'],
    queryFn: ({ signal }) =>
      exactly<Schemas['AssistantFeed']>(api.GET('/assistant', { signal, parseAs: 'text' })),
    structuralSharing: false,
  });
}

export function useLanguages() {
  const { data } = useQuery({
    queryKey: ['languages'],
    queryFn: () => unwrap(api.GET('/languages')),
    staleTime: Infinity,
  });
  return data?.items ?? [];
}

async function reread() {
  await Promise.all([refresh('conversations'), queryClient.invalidateQueries({ queryKey: ['run'] })]);
}

export function useStart() {
  return useMutation({
    meta: { inlineError: true },
    mutationFn: (body: Schemas['BackgroundRequest']) =>
      unwrap(
        api.POST('/background/conversations', {
          params: { header: { 'Idempotency-Key': idempotencyKey() } },
          body,
        }),
      ),
  });
}

export function useSay(id: string) {
  return useMutation({
    mutationFn: (text: string) =>
      unwrap(api.POST('/conversations/{id}/messages', { params: { path: { id } }, body: { text } })),
    onSuccess: reread,
  });
}

/** If a colleague was quicker, the error says so, and the screen catches up. */
export function useRespond(id: string, inInbox = false) {
  return useMutation({
    mutationFn: ({ approve, ...body }: Schemas['RunResponse']) =>
      inInbox
        ? unwrap<unknown>(
            api.POST('/approvals/{run}', {
              params: { path: { run: id } },
              body: { ...body, approve: approve === true },
            }),
          )
        : unwrap(api.POST('/runs/{id}/respond', { params: { path: { id } }, body: { ...body, approve } })),
    onSettled: reread,
  });
}

export function useCancel(id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.POST('/runs/{id}/cancel', { params: { path: { id } } })),
    onSettled: reread,
  });
}

/** With no conversation, all of them. */
export function useMarkRead() {
  return useMutation({
    mutationFn: (body: { conversation?: string }) => unwrap(api.POST('/assistant/read', { body })),
    onSuccess: () => refresh('conversations'),
  });
}
