// Which of a test's cases are listed. It lives in the URL.
import { useSearchParams } from '../../ui/search';
import type { ResultFilter } from '../queries';
import type { Test } from '../wording';

const STATUSES = ['failed', 'inconclusive', 'passed'] as const;
const CHANGES = ['better', 'worse'] as const;

const NONE = { show: null, side: null, language: null, field: null, expected: null, actual: null };

export const RESULTS_ID = 'results';

export function useFilter({ sides }: Test) {
  const [params, setParams] = useSearchParams();
  const { show, language, field, expected, actual } = params;
  const side = params.side === '0' ? 0 : sides.length - 1;
  const filter = {
    side,
    status: STATUSES.find((status) => status === show),
    change: CHANGES.find((change) => change === show),
    language,
    // A cell of a matrix. The field of a whole answer has no name, and no answer has no label.
    ...(expected && { field: field ?? '', expected, actual: actual ?? '' }),
  } satisfies ResultFilter;

  /** Lists only these cases, and brings the list into view. */
  const narrow = (only: Partial<Record<keyof typeof NONE, string | null>>) => {
    setParams({ ...NONE, ...only });
    document.getElementById(RESULTS_ID)?.scrollIntoView({ block: 'nearest' });
  };
  return { filter, narrow };
}
