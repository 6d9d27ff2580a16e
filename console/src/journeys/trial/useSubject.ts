// The person whom previews and test runs are for. It is a customer's data, so it is forgotten with the tab.
import { skipToken, useQuery } from '@tanstack/react-query';

import type { Values } from '../../agents/agent';
import { api, unwrap } from '../../api/client';
import { useEventNames } from '../../people/queries';
import { useStored } from '../../ui/stored';

interface Choice {
  profile?: string;
  /** What they enter with. */
  context?: Values;
  /** What earlier steps would have added, as typed or as the last test run left it. */
  learned?: Values;
}

export type Subject = ReturnType<typeof useSubject>;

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

/** Until someone chooses otherwise, it is a person who has done the entry's event, with what that carried. */
export function useSubject(journey: string, entryEvent: string | undefined) {
  const [choice, setChoice] = useStored<Choice>('sessionStorage', `errand:subject:${journey}`);
  const event = useEventNames().find((name) => name === entryEvent);
  const suggested = useQuery({
    queryKey: ['journey-subject', event],
    queryFn: choice?.profile ? skipToken : () => someone(event),
    refetchOnWindowFocus: false,
  });
  const profile = choice?.profile ?? suggested.data ?? undefined;
  const carried = useQuery({
    queryKey: ['journey-subject', event, profile],
    queryFn: profile && event ? () => latest(profile, event) : skipToken,
  });
  return {
    profile,
    context: choice?.context ?? carried.data ?? {},
    learned: choice?.learned ?? {},
    choose: (other: string | undefined) => setChoice({ profile: other }),
    change: (values: Omit<Choice, 'profile'>) => setChoice((now) => ({ ...now, profile, ...values })),
  };
}
