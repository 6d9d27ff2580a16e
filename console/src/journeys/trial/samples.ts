// Real people and events to try a journey on. Events have no schema, so these also tell what one carries.
import { skipToken, useQuery } from '@tanstack/react-query';

import type { Values } from '../../agents/agent';
import { api, unwrap } from '../../api/client';
import { useFilterCheck } from '../../filters/check';
import type { Filter } from '../../filters/draft';
import { useEventNames } from '../../people/queries';

async function someone(where?: string): Promise<string | null> {
  const { items } = await unwrap(api.GET('/profiles', { params: { query: { where, limit: 1 } } }));
  return items[0]?.id ?? (where ? someone() : null);
}

async function latest(id: string, event: string): Promise<Values> {
  const params = { path: { id }, query: { limit: 100 } };
  const { items } = await unwrap(api.GET('/profiles/{id}/timeline', { params }));
  return items.find(({ name }) => name === event)?.properties ?? {};
}

/** The chosen person, or else one who has done the event or is in the audience, with the event's last properties. */
export function useSample(eventName: string | undefined, chosen?: string, audience?: Filter) {
  const event = useEventNames().find((name) => name === eventName);
  const inAudience = useFilterCheck(audience)?.text || undefined;
  const where = event && /^\w+$/.test(event) ? `events.${event}.count > 0` : inAudience;
  const suggested = useQuery({
    queryKey: ['sample-person', where],
    queryFn: chosen ? skipToken : () => someone(where),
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
