// The person whom previews and test runs are for. It is a customer's data, so it is forgotten with the tab.
import type { Values } from '../../agents/agent';
import { useStored } from '../../ui/stored';

interface Choice {
  profile?: string;
  /** What they enter with. */
  context?: Values;
  /** What earlier steps would have added, as typed or as the last test run left it. */
  learned?: Values;
}

export type Subject = ReturnType<typeof useSubject>;

export function useSubject(journey: string) {
  const [choice, setChoice] = useStored<Choice>('sessionStorage', `errand:subject:${journey}`);
  return {
    profile: choice?.profile,
    context: choice?.context ?? {},
    learned: choice?.learned ?? {},
    choose: (parts: Choice) => setChoice((now) => ({ ...now, ...parts })),
  };
}
