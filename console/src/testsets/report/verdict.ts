// What a finished test's figures allow one to say.
import { formatNumber, formatPercent, plural } from '../../ui/format';
import { type Report, sideNames } from '../wording';

/** Below this, chance is an unlikely cause of the difference. */
const SIGNIFICANT = 0.05;

interface Verdict {
  title: string;
  text: string;
  color: 'green' | 'red' | 'gray';
}

export function verdictOf({ test, comparison }: Report): Verdict {
  const names = sideNames(test);
  const [baseline, candidate] = [names[0], names.at(-1)];
  // As a count, since a rounded rate can look like the very one that it misses.
  const passed = `${formatNumber(test.sides.at(-1)?.score.passed)} of ${formatNumber(test.cases)}`;
  const sample = test.is_sample ? ' This was only a sample.' : '';
  const bar = `With ${passed} passed, it ${test.passes ? 'meets' : 'falls short of'} the ${formatPercent(test.needs)} that the set needs.${sample}`;
  if (!comparison)
    return {
      title: `${candidate} ${test.passes ? 'passes' : 'does not pass'}`,
      text: bar,
      color: test.passes ? 'green' : 'red',
    };

  const { better, worse, p_value } = comparison;
  if (better + worse === 0) return { title: 'They pass exactly the same cases', text: bar, color: 'gray' };
  const moved = `${better ? plural(better, 'case') : 'No case'} got better with ${candidate}, and ${worse || 'none'} got worse`;
  if (p_value >= SIGNIFICANT)
    return { title: 'No clear difference', text: `${moved}, which could be chance. ${bar}`, color: 'gray' };
  return {
    title: `${candidate} is ${better > worse ? 'better' : 'worse'} than ${baseline}`,
    text: `${moved}, which is unlikely to be chance. ${bar}`,
    color: better > worse ? 'green' : 'red',
  };
}
