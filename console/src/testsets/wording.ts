// Tests and their cases, in plain words.
import type { Schemas } from '../api/client';
import { versionLabel } from '../logs/outcomes';
import { formatPercent } from '../ui/format';
import { inBrief } from '../ui/values';

export type Case = Schemas['TestCase'];
export type Test = Schemas['Test'];
export type Score = Schemas['TestScore'];
export type Report = Schemas['TestReport'];
export type Result = Schemas['TestResult'];
export type Attempt = Schemas['TestAttempt'];

export const isSimulation = ({ scenario }: Case) => scenario != null;

export const titleOf = (one: Case) => one.name || one.scenario || inBrief(one.input) || 'No input';

/** What a case holds the agent to. */
export function expectationOf({ expected, rubric = [], calls = [], checks }: Case): string {
  return [
    inBrief(expected),
    ...rubric,
    ...calls.map(({ tool, never }) => `${never ? 'Never calls' : 'Calls'} ${tool}`),
    checks && 'Exact checks',
  ]
    .filter(Boolean)
    .join(' · ');
}

/** Each side, by what sets it apart from the other. */
export function sideNames({ sides }: Test): string[] {
  const differs = (key: 'version' | 'model') => new Set(sides.map((side) => side[key])).size > 1;
  return sides.map(({ version, model }, place) => {
    if (differs('model')) return differs('version') ? `${versionLabel(version)} on ${model}` : model;
    if (differs('version') || sides.length === 1) return versionLabel(version);
    return `${versionLabel(version)}, ${place === 0 ? 'first' : 'second'} try`;
  });
}

export const intervalOf = ({ low, high }: Score) => `${formatPercent(low)} to ${formatPercent(high)}`;

export const graded = ({ passed, failed, inconclusive }: Score) => passed + failed + inconclusive;
