// Unsaved edits. They stay in the browser until they are saved or discarded, so no click or reload loses them.
import { hasStatus } from '../../api/client';
import { refresh } from '../../api/live';
import { useSession } from '../../api/session';
import { useSaveDefinition } from '../../definitions/hooks';
import { useUnsavedGuard } from '../../ui/unsaved';
import { type Agent, type AgentBody, changedKeys, combine } from '../agent';
import { useStored } from '../stored';

interface Edits {
  /** The version that they were made to, and its body. */
  after: number;
  base: AgentBody;
  body: AgentBody;
  /** YAML that was typed, and has not become a body yet. */
  yaml?: string;
}

export type Draft = ReturnType<typeof useDraft>;

function unlessUndone(edits: Edits): Edits | undefined {
  return edits.yaml !== undefined || changedKeys(edits.base, edits.body).length > 0 ? edits : undefined;
}

export function useDraft(agent: Agent, readOnly: boolean) {
  const key = `errand:edits:${useSession()?.id}:${agent.name}`;
  const [stored, setEdits, kept] = useStored<Edits>('localStorage', key);
  const saving = useSaveDefinition('agent');
  const edits = readOnly ? undefined : stored;
  const body = edits?.body ?? agent.body;
  const untouched: Edits = { after: agent.latest, base: agent.body, body: agent.body };
  useUnsavedGuard(edits !== undefined && !kept);

  const edit = (apply: (edits: Edits) => Edits) => {
    if (saving.isError) saving.reset();
    setEdits((before) => unlessUndone(apply(before ?? untouched)));
  };

  /** The agent as it is saved now, or undefined if saving failed. */
  async function save(): Promise<Agent | undefined> {
    if (!edits) return agent;
    try {
      const saved = await saving.mutateAsync({ name: agent.name, body, after: edits.after });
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

  const overtaken = edits && edits.after !== agent.latest && !saving.isPending;
  return {
    body,
    yaml: edits?.yaml,
    dirty: edits !== undefined,
    saving: saving.isPending,
    error: overtaken ? null : saving.error,
    /** The edits, if someone has saved another version since they began. */
    conflict: overtaken ? edits : undefined,
    save,
    change: (parts: Partial<AgentBody>) => edit((now) => ({ ...now, body: { ...now.body, ...parts } })),
    typeYaml: (yaml: string) => edit((now) => ({ ...now, yaml })),
    /** Takes the body that some YAML stands for, unless more has been typed since. */
    readYaml: (yaml: string, read: AgentBody) =>
      edit((now) => (now.yaml === yaml ? { ...now, body: read, yaml: undefined } : now)),
    keepMine: () => edit((now) => ({ ...now, ...untouched, body: combine(now.base, now.body, agent.body) })),
    discard: () => edit(() => untouched),
  };
}
