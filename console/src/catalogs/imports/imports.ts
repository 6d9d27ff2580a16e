// An import: a file that is uploaded, read, reviewed, and only then committed.
import { useMutation, useQuery } from '@tanstack/react-query';

import { allPages, api, type Schemas, unwrap } from '../../api/client';
import { refresh } from '../../api/live';
import { queryClient } from '../../api/queries';

export type Import = Schemas['Import'];
export type Settings = Schemas['ImportSettings'];
export type Report = Schemas['ImportReport'];

const PATH = '/catalogs/{name}/imports/{id}';
const POLL_MS = 400;

const importKey = (name: string, id: string) => ['catalogs', 'import', name, id];
const paramsOf = ({ catalog, id }: Import) => ({ path: { name: catalog, id } });

export const isBusy = ({ state }: Import) => state === 'reading' || state === 'importing';

/** The file's rows that were not rejected. */
export const acceptedRows = ({ added, changed, unchanged }: Report) => added + changed + unchanged;

export function useImport(name: string, id: string) {
  return useQuery({
    queryKey: importKey(name, id),
    queryFn: ({ signal }) => unwrap(api.GET(PATH, { params: { path: { name, id } }, signal })),
    refetchInterval: ({ state: { data } }) => (data && isBusy(data) ? POLL_MS : false),
  });
}

export function useUnfinishedImports(name: string) {
  return useQuery({
    queryKey: ['catalogs', 'imports', name],
    queryFn: () =>
      allPages((page) =>
        unwrap(api.GET('/catalogs/{name}/imports', { params: { path: { name }, query: page } })),
      ),
  });
}

/** A read that began before the change must not land after it. */
async function show(changed: Import) {
  const queryKey = importKey(changed.catalog, changed.id);
  await queryClient.cancelQueries({ queryKey });
  queryClient.setQueryData(queryKey, changed);
}

export function useChangeSettings(upload: Import) {
  return useMutation({
    meta: { inlineError: true },
    scope: { id: `import ${upload.id}` },
    mutationFn: (body: Settings) => unwrap(api.PUT(`${PATH}/settings`, { params: paramsOf(upload), body })),
    onSuccess: show,
  });
}

export function useCommit(upload: Import) {
  return useMutation({
    meta: { inlineError: true },
    mutationFn: () => unwrap(api.POST(`${PATH}/commit`, { params: paramsOf(upload) })),
    onSuccess: show,
  });
}

/** `leave` comes first, so that no screen asks for the import once it is gone. */
export function useDiscard(upload: Import, leave?: () => Promise<void>) {
  return useMutation({
    async mutationFn() {
      await leave?.();
      await unwrap(api.DELETE(PATH, { params: paramsOf(upload) }));
      await refresh('catalogs');
    },
  });
}

/** What each part of the review gets. A change has the file read again. */
export interface SettingsForm {
  settings: Settings;
  disabled: boolean;
  onChange: (changes: Settings) => void;
}
