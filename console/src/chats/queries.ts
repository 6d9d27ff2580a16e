import { keepPreviousData, skipToken, useInfiniteQuery, useMutation, useQuery } from '@tanstack/react-query';

import { api, exactly, type Schemas, unwrap } from '../api/client';
import { refresh } from '../api/live';
import type { paths } from '../api/schema';
import type { Detail } from './wording';

export type Filter = NonNullable<paths['/api/v1/chats']['get']['parameters']['query']>;

const HIDDEN_POLL_MS = 30_000;

export function useChats(filter: Filter) {
  return useInfiniteQuery({
    queryKey: ['conversations', 'chats', filter],
    queryFn: ({ pageParam: cursor, signal }) =>
      unwrap(api.GET('/chats', { params: { query: { limit: 50, ...filter, cursor } }, signal })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
  });
}

export function useChat(id: string | undefined) {
  return useQuery({
    queryKey: ['conversations', 'chat', id],
    meta: { topics: ['deliveries'] },
    queryFn: id
      ? ({ signal }) =>
          exactly<Detail>(api.GET('/chats/{id}', { params: { path: { id } }, signal, parseAs: 'text' }))
      : skipToken,
    structuralSharing: false,
  });
}

/** A hidden tab hears no live updates, so it asks now and then, to keep the count in its title true. */
export function useInbox() {
  return useQuery({
    queryKey: ['conversations', 'inbox'],
    queryFn: ({ signal }) => unwrap(api.GET('/inbox', { signal })),
    refetchInterval: HIDDEN_POLL_MS,
    refetchIntervalInBackground: true,
  });
}

export function useApprovals() {
  return useInfiniteQuery({
    queryKey: ['conversations', 'approvals'],
    queryFn: ({ pageParam: cursor, signal }) =>
      exactly<Schemas['ApprovalPage']>(
        api.GET('/approvals', { params: { query: { cursor } }, signal, parseAs: 'text' }),
      ),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    structuralSharing: false,
  });
}

/** If a colleague was quicker, the error says so, and the screen catches up. */
function useChange<Given>(call: (given: Given) => Parameters<typeof unwrap>[0]) {
  return useMutation({
    mutationFn: (given: Given) => unwrap(call(given)),
    onSettled: () => refresh('conversations'),
  });
}

const at = (id: string) => ({ path: { id } });

export const useMove = (id: string) =>
  useChange((move: 'take_over' | 'hand_back' | 'resolve') =>
    api.POST(`/chats/{id}/${move}`, { params: at(id) }),
  );

export const useAssign = (id: string) =>
  useChange((to: string | null) => api.POST('/chats/{id}/assign', { params: at(id), body: { to } }));

export const useReply = (id: string) =>
  useChange((body: Schemas['StaffReply']) => api.POST('/chats/{id}/replies', { params: at(id), body }));

export const useNote = (id: string) =>
  useChange((text: string) => api.POST('/chats/{id}/notes', { params: at(id), body: { text } }));
