// Only the server reads the filter language. It gives a filter back in both forms, or says what is wrong.
import { useDebouncedValue } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';
import type { Filter } from './draft';

export interface CheckedFilter {
  text: string | null;
  document: Filter | null;
  problem: string | null;
}

const NO_FILTER: CheckedFilter = { text: '', document: null, problem: null };

/** Keeps numbers as they were written, since a long id would lose its last digits. */
function digitsAsText(_key: string, value: unknown, context?: { source?: string }) {
  return typeof value === 'number' ? (context?.source ?? value) : value;
}

/** Undefined until the filter as it now stands has been checked. */
export function useFilterCheck(filter: Filter | undefined): CheckedFilter | undefined {
  const blank = filter === undefined || (typeof filter === 'string' && filter.trim() === '');
  const written = blank ? '' : JSON.stringify(filter);
  const [settled] = useDebouncedValue(written, 250);
  const { data, error } = useQuery({
    queryKey: ['filters', written],
    enabled: !blank && written === settled,
    staleTime: Infinity,
    async queryFn({ signal }) {
      const body = { filter: JSON.parse(written) as Filter };
      const answer = await unwrap(api.POST('/filters/check', { body, signal, parseAs: 'text' }));
      return JSON.parse(answer, digitsAsText) as CheckedFilter;
    },
  });
  if (blank) return NO_FILTER;
  return error ? { text: null, document: null, problem: error.message } : data;
}
