// Undo and redo over a draft's body.
import { useState } from 'react';

import { changedKeys } from '../../definitions/bodies';
import type { Draft } from '../../definitions/useDraft';
import type { JourneyBody, Step } from '../journey';

const MOST_KEPT = 100;
const PAUSE_MS = 1000;

interface Timeline {
  past: JourneyBody[];
  present: JourneyBody;
  future: JourneyBody[];
  /** The field that the last edit was in, and when. */
  last?: { field: string; at: number };
}

export type Editing = ReturnType<typeof useUndo>;

export function useUndo({ body, replace, save }: Draft<'journey'>) {
  const fresh: Timeline = { past: [], present: body, future: [] };
  const [kept, setKept] = useState(fresh);
  // After a change from elsewhere, such as a colleague's, undoing would take theirs away too.
  const { past, future, last } = changedKeys(kept.present, body).length === 0 ? kept : fresh;
  const [edits, setEdits] = useState(0);
  const [undone, redone] = [past.at(-1), future[0]];

  const go = (timeline: Timeline) => {
    setKept(timeline);
    setEdits(edits + 1);
    replace(timeline.present);
  };
  /** Quick edits of one `field` are undone together. */
  const change = (parts: Partial<JourneyBody>, field?: string) => {
    const at = Date.now();
    const typing = last !== undefined && last.field === field && at - last.at < PAUSE_MS;
    go({
      past: typing ? past : [...past, body].slice(-MOST_KEPT),
      present: { ...body, ...parts },
      future: [],
      last: field === undefined ? undefined : { field, at },
    });
  };

  return {
    body,
    /** How many there have been. */
    edits,
    /** Saving tidies the body, which is no change from elsewhere. */
    async save() {
      const saved = await save();
      if (saved)
        setKept((now) =>
          changedKeys(now.present, body).length === 0 ? { ...now, present: saved.body } : now,
        );
      return saved;
    },
    setSteps: (steps: Step[]) => change({ steps }),
    changeEntry: (parts: Partial<JourneyBody>) => change(parts, Object.keys(parts).join()),
    changeStep(id: string, parts: Partial<Step>) {
      const steps = body.steps.map((step) => (step.id === id ? ({ ...step, ...parts } as Step) : step));
      change({ steps }, `${id}/${Object.keys(parts).join()}`);
    },
    undo: undone && (() => go({ past: past.slice(0, -1), present: undone, future: [body, ...future] })),
    redo: redone && (() => go({ past: [...past, body], present: redone, future: future.slice(1) })),
  };
}
