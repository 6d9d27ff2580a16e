import { Button } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';

import { notify } from '../ui/notify';
import type { Definition, Kind } from './hooks';
import type { Draft } from './useDraft';

interface DraftButtonsProps<K extends Kind> {
  draft: Draft<K>;
  /** The words on the main button. */
  action: string;
  /** Whether there is nothing to publish. */
  settled: boolean;
  /** Gets the definition once the draft is saved. */
  onPublish: (saved: Definition<K>) => void;
}

/** Discard, save and publish. Ctrl-S saves. */
export function DraftButtons<K extends Kind>({ draft, action, settled, onPublish }: DraftButtonsProps<K>) {
  const blocked = draft.yaml !== undefined || draft.conflict !== undefined || draft.saving;
  const save = async () => {
    const saved = draft.dirty && !blocked && (await draft.save());
    if (saved) notify(`Saved as version ${saved.latest}.`);
  };
  const publish = async () => {
    const saved = await draft.save();
    if (saved) onPublish(saved);
  };
  useHotkeys([['mod+S', () => void save()]], [], true);

  return (
    <>
      {draft.dirty && (
        <Button variant="subtle" color="gray" onClick={() => void draft.discard()}>
          Discard
        </Button>
      )}
      <Button variant="default" disabled={!draft.dirty || blocked} onClick={() => void save()}>
        Save draft
      </Button>
      <Button disabled={blocked || settled} onClick={() => void publish()}>
        {action}
      </Button>
    </>
  );
}
