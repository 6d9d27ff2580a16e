// The person whom previews and test runs are for. It is a customer's data, so it is forgotten with the tab.
import type { Values } from '../../agents/agent';
import { useStored } from '../../ui/stored';
import { useSample } from './samples';

interface Choice {
  profile?: string;
  /** What they enter with. */
  context?: Values;
  /** What earlier steps would have added, as typed or as the last test run left it. */
  learned?: Values;
}

export type Subject = ReturnType<typeof useSubject>;

/** Until someone chooses otherwise, it is a person who has done the entry's event, with what that carried. */
export function useSubject(journey: string, entryEvent: string | undefined) {
  const [choice, setChoice] = useStored<Choice>('sessionStorage', `errand:subject:${journey}`);
  const { profile, properties } = useSample(entryEvent, choice?.profile);
  return {
    profile,
    context: choice?.context ?? properties,
    learned: choice?.learned ?? {},
    choose: (other: string | undefined) => setChoice({ profile: other }),
    change: (values: Omit<Choice, 'profile'>) => setChoice((now) => ({ ...now, profile, ...values })),
  };
}
