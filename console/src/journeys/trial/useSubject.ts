// The person whom previews and test runs are for. It is a customer's data, so it is forgotten with the tab.
import type { Values } from '../../agents/agent';
import { useStored } from '../../ui/stored';
import type { Journey, Trigger } from '../journey';
import { useSample } from './samples';

interface Choice {
  profile?: string;
  /** What they enter with. */
  context?: Values;
  /** What earlier steps would have added, as typed or as the last test run left it. */
  learned?: Values;
}

export type Subject = ReturnType<typeof useSubject>;

/** Until someone chooses otherwise, it is a person who could enter, with what their entry event carried. */
export function useSubject({ name, body, problems }: Journey, entry: Trigger | undefined) {
  const [choice, setChoice] = useStored<Choice>('sessionStorage', `errand:subject:${name}`);
  // The saved audience, so that the person does not change at each keystroke.
  const audience = body.entry.type === 'schedule' && problems.length === 0 ? body.audience : undefined;
  const event = entry?.type === 'event' ? entry.event : undefined;
  const { profile, properties } = useSample(event, choice?.profile, audience ?? undefined);
  return {
    profile,
    context: choice?.context ?? properties,
    learned: choice?.learned ?? {},
    choose: (other: string | undefined) => setChoice({ profile: other }),
    change: (values: Omit<Choice, 'profile'>) => setChoice((now) => ({ ...now, profile, ...values })),
  };
}
