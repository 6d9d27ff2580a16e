// Unsaved changes to a setting. They lie over what is saved, so a colleague's change to another part is kept.
import { useState } from 'react';

import { same } from '../definitions/bodies';
import { ApiError, hasStatus, type Problem } from '../api/client';
import { refresh } from '../api/live';
import { useCan } from '../api/session';
import { type Body, type Definition, type Kind, useSaveDefinition } from '../definitions/hooks';
import { scopeToWrite } from '../definitions/kinds';

/** What the fields of a setting are given. */
export interface Form<K extends Kind> {
  name: string;
  body: Body<K>;
  /** Absent until it is first saved. */
  saved?: Definition<K>;
  /** Replaces the given parts. Undefined removes one. */
  change: (parts: Partial<Body<K>>) => void;
  problems: Problem[];
  readOnly: boolean;
}

export interface Edits<K extends Kind> extends Form<K> {
  dirty: boolean;
  /** Whether someone else has since changed a part that is being edited. */
  overtaken: boolean;
  saving: boolean;
  error: unknown;
  /** Saves and publishes; a new one is given its name here. Undefined if that failed. */
  save: (as?: string) => Promise<Definition<K> | undefined>;
  discard: () => void;
}

export function useEdits<K extends Kind>(
  kind: K,
  name: string,
  blank: Body<K>,
  saved?: Definition<K>,
): Edits<K> {
  const current = saved?.body ?? blank;
  const [edits, setEdits] = useState<{ base: Body<K>; parts: Partial<Body<K>> }>();
  const saving = useSaveDefinition(kind);
  const readOnly = !useCan(scopeToWrite(kind)) || saved?.state === 'archived';

  const keysOf = (parts: Partial<Body<K>>) => Object.keys(parts) as (keyof Body<K>)[];
  const differ = (a: Partial<Body<K>>, b: Partial<Body<K>>) => (key: keyof Body<K>) => !same(a[key], b[key]);
  const body = { ...current, ...edits?.parts };
  const changed = keysOf(edits?.parts ?? {}).filter(differ(body, current));

  const discard = () => {
    setEdits(undefined);
    saving.reset();
  };
  async function save(as = name) {
    try {
      const published = await saving.mutateAsync({
        name: as,
        body,
        after: saved?.latest ?? 0,
        publish: true,
      });
      // What was typed while the save was on its way is still unsaved.
      setEdits((now) => (now && now !== edits ? { ...now, base: published.body } : undefined));
      return published;
    } catch (error) {
      if (hasStatus(error, 409)) await refresh('definitions');
      return undefined;
    }
  }

  return {
    name,
    body,
    saved,
    readOnly,
    change(parts) {
      if (saving.isError) saving.reset();
      setEdits((now) => {
        // A part that is put back as it was is no edit, and must not undo a colleague's later change to it.
        const all = { ...now?.parts, ...parts };
        const kept = keysOf(all)
          .filter(differ(all, current))
          .map((key) => [key, all[key]]);
        return kept.length > 0
          ? { base: now?.base ?? current, parts: Object.fromEntries(kept) as typeof all }
          : undefined;
      });
    },
    problems: saving.error instanceof ApiError ? saving.error.problems : [],
    dirty: changed.length > 0,
    overtaken: edits !== undefined && !saving.isPending && changed.some(differ(edits.base, current)),
    saving: saving.isPending,
    error: saving.error,
    save,
    discard,
  };
}

/** The failure of a save, unless the given fields already show all of it. */
export function unplaced({ error, problems }: { error: unknown; problems: Problem[] }, fields: string[]) {
  const placed = problems.length > 0 && problems.every(({ path }) => fields.includes(path[0] ?? ''));
  return placed ? undefined : error;
}
