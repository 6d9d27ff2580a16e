// Changing rows by hand.
import { useMutation, useQuery } from '@tanstack/react-query';

import { api, ApiError, unwrap } from '../../api/client';
import { refresh } from '../../api/live';
import { queryClient } from '../../api/queries';
import { confirm } from '../../ui/confirm';
import { capitalize, errorMessage } from '../../ui/format';
import { notify } from '../../ui/notify';
import { type Catalog, type Item, rowTitle } from '../catalog';
import { type ItemPage, pagesKey } from './view';

const PATH = '/catalogs/{name}/items/{id}';
const itemKey = (name: string, id: string) => ['catalogs', 'item', name, id];

export interface Edit {
  id: string;
  /** Text will do for any type of column. */
  values?: Record<string, unknown>;
  hand_back?: string[];
}

export function useItem(name: string, id: string) {
  return useQuery({
    queryKey: itemKey(name, id),
    queryFn: ({ signal }) => unwrap(api.GET(PATH, { params: { path: { name, id } }, signal })),
  });
}

function showInGrid(name: string, id: string, change: (item: Item) => Item) {
  queryClient.setQueriesData<ItemPage>({ queryKey: pagesKey(name) }, (page) =>
    page?.items.some((item) => item.id === id)
      ? { ...page, items: page.items.map((item) => (item.id === id ? change(item) : item)) }
      : undefined,
  );
}

/** The grid shows an edit at once. Edits reach the server in the order made. */
export function useEdit(name: string, { inlineError = false } = {}) {
  return useMutation({
    meta: { inlineError },
    scope: { id: `edit ${name}` },
    mutationFn: ({ id, ...body }: Edit) => unwrap(api.PATCH(PATH, { params: { path: { name, id } }, body })),
    onMutate: ({ id, values }) =>
      showInGrid(name, id, (item) => ({ ...item, values: { ...item.values, ...values } })),
    onSuccess(item) {
      showInGrid(name, item.id, () => item);
      queryClient.setQueryData(itemKey(name, item.id), item);
    },
    onSettled: () => void refresh('catalogs'),
  });
}

export function useAddRow(name: string) {
  return useMutation({
    meta: { inlineError: true },
    mutationFn: (values: Record<string, string>) =>
      unwrap(api.POST('/catalogs/{name}/items', { params: { path: { name } }, body: { values } })),
    onSuccess: () => refresh('catalogs'),
  });
}

/** Asks first. `onAgreed` comes before the row goes, so that whatever shows it can close. */
export function useDeleteRow(catalog: Catalog, onAgreed?: () => void) {
  return useMutation({
    async mutationFn(item: Item) {
      const title = rowTitle(catalog, item);
      const body = 'Its values go with it, those that agents wrote too. This cannot be undone.';
      if (!(await confirm({ title: `Delete ${title}?`, body, action: 'Delete row', danger: true }))) return;
      onAgreed?.();
      await unwrap(api.DELETE(PATH, { params: { path: { name: catalog.name, id: item.id } } }));
      await refresh('catalogs');
      notify(`${title} is deleted.`);
    },
  });
}

/** Why a value was refused, without its path. */
export function refusal(error: unknown): string {
  const problem = error instanceof ApiError ? error.problems[0] : undefined;
  return problem ? capitalize(problem.message) : errorMessage(error);
}
