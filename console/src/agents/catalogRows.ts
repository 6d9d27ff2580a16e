import { useQuery } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';

const ROWS = 50;

/** The first rows of a catalog that match a search. */
export function useCatalogRows(name: string | undefined, search = '') {
  const params = { path: { name: name ?? '' }, query: { limit: ROWS, search: search || undefined } };
  return useQuery({
    // Not under `catalogs`: a running fill would have each search made again and again.
    queryKey: ['sample-rows', name, search],
    queryFn: ({ signal }) => unwrap(api.GET('/catalogs/{name}/items', { params, signal })),
    enabled: Boolean(name),
    placeholderData: (before, query) => (query?.queryKey[1] === name ? before : undefined),
  });
}
