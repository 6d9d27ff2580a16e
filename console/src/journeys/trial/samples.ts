// Real people and events to try a journey on. Events have no schema, so these also tell what one carries.
import { skipToken, useQuery } from '@tanstack/react-query';

import type { Values } from '../../agents/agent';
import { api, unwrap } from '../../api/client';
import { useEventNames } from '../../people/queries';

async function someone(event?: string): Promise<string | null> {
  const where = event && /^\w+$/.test(event) ? `events.${event}.count > 0` : undefined;
  const { items } = await unwrap(api.GET('/profiles', { params: { query: { where, limit: 1 } } }));
  return items[0]?.id ?? (where ? someone() : null);
}

async function latest(id: string, event: string): Promise<Values> {
  const params = { path: { id }, query: { limit: 100 } };
  const { items } = await unwrap(api.GET('/profiles/{id}/timeline', { params }));
  return items.find(({ name }) => name === event)?.properties ?? {};
}

/** The chosen person, or else one who has done the event, with its properties when they last did. */
export function useSample(eventName: string | undefined, chosen?: string) {
  const event = useEventNames().find((name) => name === eventName);
  const suggested = useQuery({
    queryKey: ['sample-person', event],
    queryFn: chosen ? skipToken : () => someone(event),
    // The person must not change under someone who is reading their preview.
    staleTime: ({ state }) => (state.data ? Infinity : 0),
    gcTime: 0,
  });
  const profile = chosen ?? suggested.data ?? undefined;
  const carried = useQuery({
    queryKey: ['sample-event', event, profile],
    queryFn: profile && event ? () => latest(profile, event) : skipToken,
  });
  return { profile, properties: carried.data ?? {} };
}
