// Which rows the grid shows and in what order, as the URL says, and the pages of them.
import { useThrottledValue } from '@mantine/hooks';
import { keepPreviousData, queryOptions, useQueries, useQuery } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../../api/client';
import { useSearchParams } from '../../ui/search';
import type { Item } from '../catalog';
import { type CellState, isCellState } from './cellStates';

export interface View {
  search?: string;
  filter?: string;
  sort?: string;
  descending?: boolean;
  field?: string;
  state?: CellState;
}

export interface RowRange {
  first: number;
  last: number;
}

export type ItemPage = Schemas['ItemPage'];

/** The URL parameters that leave rows out, each cleared. */
export const EVERY_ROW = { q: null, filter: null, field: null, state: null };

const PAGE_ROWS = 50;
const READ_AHEAD_ROWS = 20;
const STALE_ORDER_RETRY_MS = 3000;

export function useView(): View {
  const [{ q, filter, sort, order, field, state }] = useSearchParams();
  return {
    search: q,
    filter,
    sort,
    descending: (sort !== undefined && order === 'descending') || undefined,
    ...(isCellState(state) && { field, state }),
  };
}

export const pagesKey = (name: string) => ['catalogs', 'items', name];

function pageQuery(name: string, view: View, page: number) {
  const query = { ...view, limit: PAGE_ROWS, offset: page * PAGE_ROWS };
  return queryOptions({
    queryKey: [...pagesKey(name), view, page],
    queryFn: ({ signal }) =>
      unwrap(api.GET('/catalogs/{name}/items', { params: { path: { name }, query }, signal })),
    meta: { topics: ['definitions'] },
    staleTime: 10_000,
    gcTime: 30_000,
    refetchInterval: ({ state }) => (state.data?.stale ? STALE_ORDER_RETRY_MS : false),
  });
}

/** It carries the total. The last view's rows stay up until the next one's arrive. */
export function useFirstPage(name: string, view: View) {
  return useQuery({ ...pageQuery(name, view, 0), placeholderData: keepPreviousData });
}

/** Reads the pages around the rows from `first` to `last`. A row that has not arrived is undefined. */
export function useRows(name: string, view: View, head: ItemPage, { first, last }: RowRange) {
  const pageOf = (row: number) => Math.floor(Math.max(0, Math.min(row, head.total - 1)) / PAGE_ROWS);
  // Dragging the scrollbar passes thousands of pages that nobody wants.
  const span = useThrottledValue(`${pageOf(first - READ_AHEAD_ROWS)} ${pageOf(last + READ_AHEAD_ROWS)}`, 120);
  const [from = 0, to = 0] = span.split(' ').map(Number);
  const numbers = Array.from({ length: to - from + 1 }, (_, index) => from + index).filter(
    (page) => page > 0 && page * PAGE_ROWS < head.total,
  );
  const pages = useQueries({ queries: numbers.map((page) => pageQuery(name, view, page)) });

  const rowAt = (row: number): Item | undefined => {
    const number = Math.floor(row / PAGE_ROWS);
    return (number === 0 ? head : pages[numbers.indexOf(number)]?.data)?.items[row % PAGE_ROWS];
  };
  return { rowAt, failed: pages.find(({ error, data }) => error && !data) };
}
