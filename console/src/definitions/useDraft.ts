// Unsaved edits. They stay in the browser until they are saved or discarded, so no click or reload loses them.
import { hasStatus } from '../api/client';
import { refresh } from '../api/live';
import { useSession } from '../api/session';
import { confirm } from '../ui/confirm';
import { useStored } from '../ui/stored';
import { useUnsavedGuard } from '../ui/unsaved';
import { changedKeys, combine } from './bodies';
import { type Body, type Definition, type Kind, useSaveDefinition } from './hooks';

interface Edits<K extends Kind> {
  /** The version that they were made to, and its body. */
  after: number;
  base: Body<K>;
  body: Body<K>;
  /** YAML that was typed, and has not become a body yet. */
  yaml?: string;
}

export type Draft<K extends Kind> = ReturnType<typeof useDraft<K>>;

function unlessUndone<K extends Kind>(edits: Edits<K>): Edits<K> | undefined {
  return edits.yaml !== undefined || changedKeys(edits.base, edits.body).length > 0 ? edits : undefined;
}

export function useDraft<K extends Kind>(kind: K, definition: Definition<K>, readOnly: boolean) {
  const key = `errand:edits:${useSession()?.id}:${kind}:${definition.name}`;
  const [stored, setEdits, kept] = useStored<Edits<K>>('localStorage', key);
  const saving = useSaveDefinition(kind);
  const edits = readOnly ? undefined : stored;
  const body = edits?.body ?? definition.body;
  const untouched: Edits<K> = { after: definition.latest, base: definition.body, body: definition.body };
  useUnsavedGuard(edits !== undefined && !kept);

  const edit = (apply: (edits: Edits<K>) => Edits<K>) => {
    if (saving.isError) saving.reset();
    setEdits((before) => unlessUndone(apply(before ?? untouched)));
  };

  /** The definition as it is saved now, or undefined if saving failed. */
  async function save(): Promise<Definition<K> | undefined> {
    if (!edits) return definition;
    try {
      const saved = await saving.mutateAsync({ name: definition.name, body, after: edits.after });
      // What was typed while the save was on its way is still unsaved.
      setEdits((now) =>
        unlessUndone({
          ...now,
          after: saved.latest,
          base: saved.body,
          body: combine(body, now?.body ?? edits.base, saved.body),
        }),
      );
      return saved;
    } catch (error) {
      if (hasStatus(error, 409)) await refresh('definitions');
      return undefined;
    }
  }

  /** Asks first. */
  async function discard() {
    const body = `The ${kind} goes back to version ${definition.latest}, as it was last saved.`;
    if (await confirm({ title: 'Discard your edits?', body, action: 'Discard', danger: true }))
      edit(() => untouched);
  }

  const overtaken = edits && edits.after !== definition.latest && !saving.isPending;
  return {
    kind,
    name: definition.name,
    body,
    yaml: edits?.yaml,
    dirty: edits !== undefined,
    saving: saving.isPending,
    error: overtaken ? null : saving.error,
    /** The edits, if someone has saved another version since they began. */
    conflict: overtaken ? edits : undefined,
    save,
    change: (parts: Partial<Body<K>>) => edit((now) => ({ ...now, body: { ...now.body, ...parts } })),
    replace: (whole: Body<K>) => edit((now) => ({ ...now, body: whole, yaml: undefined })),
    typeYaml: (yaml: string) => edit((now) => ({ ...now, yaml })),
    /** Takes the body that some YAML stands for, unless more has been typed since. */
    readYaml: (yaml: string, read: Body<K>) =>
      edit((now) => (now.yaml === yaml ? { ...now, body: read, yaml: undefined } : now)),
    keepMine: () =>
      edit((now) => ({ ...now, ...untouched, body: combine(now.base, now.body, definition.body) })),
    discard,
  };
}
