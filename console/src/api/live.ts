// Live updates: the server names a topic that changed, and the queries under it are read again.
import { useDocumentVisibility } from '@mantine/hooks';
import type { Query } from '@tanstack/react-query';
import { useEffect } from 'react';

import { API_ROOT } from './client';
import { queryClient } from './queries';

const TOPICS = [
  'runs',
  'conversations',
  'definitions',
  'catalogs',
  'people',
  'deliveries',
  'journeys',
  'tests',
  'alerts',
  'status',
] as const;
const RECONNECT_MS = 5000;

export type Topic = (typeof TOPICS)[number];

function isUnder(query: Query, topic: Topic): boolean {
  return query.queryKey[0] === topic || (query.meta?.topics?.includes(topic) ?? false);
}

/** Reads a topic's queries again now. A mutation awaits it, so that its screen is current when it ends. */
export function refresh(topic: Topic): Promise<void> {
  return queryClient.invalidateQueries({ predicate: (query) => isUnder(query, topic) });
}

function listen(): () => void {
  const cache = queryClient.getQueryCache();

  // A query in flight finishes first and then goes again. Restarted at each hint, a slow one would never end.
  const behind = new Set<Query>();
  const reread = (query: Query) => {
    if (query.state.fetchStatus === 'fetching') behind.add(query);
    else void queryClient.invalidateQueries({ predicate: (other) => other === query });
  };
  const unsubscribe = cache.subscribe(({ query }) => {
    if (query.state.fetchStatus === 'idle' && behind.delete(query)) setTimeout(() => reread(query));
  });
  const changed = (topics: readonly Topic[]) =>
    cache.findAll({ predicate: (query) => topics.some((topic) => isUnder(query, topic)) }).forEach(reread);

  let events: EventSource;
  let retry: number | undefined;
  const connect = () => {
    events = new EventSource(`${API_ROOT}/events`);
    events.addEventListener('ready', () => changed(TOPICS));
    for (const topic of TOPICS) events.addEventListener(topic, () => changed([topic]));
    // The browser retries a lost connection by itself, but gives up on an error status.
    events.onerror = () => {
      if (events.readyState === EventSource.CLOSED) retry = window.setTimeout(connect, RECONNECT_MS);
    };
  };
  connect();

  return () => {
    clearTimeout(retry);
    events.close();
    unsubscribe();
  };
}

/** Hidden tabs hang up, since a browser allows all tabs together only six connections to a host. */
export function useLiveUpdates() {
  const visible = useDocumentVisibility() === 'visible';
  useEffect(() => (visible ? listen() : undefined), [visible]);
}
