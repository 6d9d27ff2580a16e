// What an experiment's figures allow one to say.
import type { Schemas } from '../../api/client';
import { signed } from './Uplift';

export type Outcome = Schemas['ExperimentOutcome'];
export type Path = Outcome['paths'][number];

export const nameOf = (path?: Path) => (path?.is_control ? 'the control group' : path?.name);

export const bestOf = ({ paths }: Outcome) => [...paths].sort((a, b) => b.rate - a.rate)[0];

export interface Verdict {
  text: string;
  /** A path that is clearly above every other, and not only above the baseline. */
  leader?: Path;
}

/** `againstBest` is the same experiment, with its best path as the baseline. */
export function verdictOf(outcome: Outcome, againstBest: Outcome | undefined): Verdict {
  const best = bestOf(outcome);
  if (outcome.winner)
    return { text: `${outcome.winner} is shipped: everyone who reaches this step takes it.` };
  if (!best?.converted) return { text: 'Nobody has converted yet.' };
  if (againstBest?.baseline !== best.name) return { text: 'Comparing the paths…' };

  const others = againstBest.paths.filter(({ name, people }) => name !== best.name && people > 0);
  const close = others.filter((path) => !path.is_significant);
  if (close.length === others.length) {
    return { text: 'No path is clearly ahead yet. The differences so far could be chance.' };
  }
  if (close.length > 0) {
    const beaten = others
      .filter((path) => path.is_significant)
      .map(nameOf)
      .join(' and ');
    const rivals = close.map(nameOf).join(' and ');
    return {
      text: `No winner yet: ${nameOf(best)} beats ${beaten}, but its lead over ${rivals} could be chance.`,
    };
  }
  if (best.is_control)
    return { text: 'The control group converts best: every path does worse than sending nothing.' };
  const baseline = nameOf(outcome.paths.find(({ name }) => name === outcome.baseline));
  const uplift = best.uplift ? `, at ${signed(best.uplift.value)} against ${baseline}` : '';
  return { text: `${best.name} converts best${uplift}. Its lead is unlikely to be chance.`, leader: best };
}
