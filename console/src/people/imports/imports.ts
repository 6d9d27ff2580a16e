// An import of people: a file that is uploaded, mapped, reviewed, and only then committed.
import { useMutation, useQuery } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../../api/client';
import { queryClient } from '../../api/queries';

export type Import = Schemas['ProfileImport'];
export type Settings = Schemas['ProfileImportSettings'];
export type Report = Schemas['ProfileImportReport'];

export const PATH = '/profile-imports/{id}';
const POLL_MS = 400;

const importKey = (id: string) => ['people', 'import', id];
export const at = (id: string) => ({ path: { id } });

export function useImport(id: string) {
  return useQuery({
    queryKey: importKey(id),
    queryFn: ({ signal }) => unwrap(api.GET(PATH, { params: at(id), signal })),
    refetchInterval: ({ state: { data } }) =>
      (data?.state === 'reading' || data?.state === 'importing') && POLL_MS,
  });
}

/** A read that began before the change must not land after it. */
async function show(changed: Import) {
  const queryKey = importKey(changed.id);
  await queryClient.cancelQueries({ queryKey });
  queryClient.setQueryData(queryKey, changed);
}

export function useChangeSettings({ id }: Import) {
  return useMutation({
    meta: { inlineError: true },
    scope: { id: `import ${id}` },
    mutationFn: (body: Settings) => unwrap(api.PUT(`${PATH}/settings`, { params: at(id), body })),
    onSuccess: show,
  });
}

export function useCommit({ id }: Import) {
  return useMutation({
    meta: { inlineError: true },
    mutationFn: () => unwrap(api.POST(`${PATH}/commit`, { params: at(id) })),
    onSuccess: show,
  });
}

/** What each part of the review gets. A change has the file read again. */
export interface SettingsForm {
  settings: Settings;
  disabled: boolean;
  onChange: (changes: Settings) => void;
}
