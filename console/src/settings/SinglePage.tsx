import type { ComponentType } from 'react';

import type { Definition } from '../definitions/hooks';
import { Page } from '../ui/Page';
import { Loaded } from '../ui/states';
import { type Form, useEdits } from './edits';
import { SettingEditor } from './SettingEditor';
import { SINGLE_NAME, type SingleKind, useSingle } from './single';

interface Part<K extends SingleKind> {
  kind: K;
  /** The parts of the body whose faults the form shows itself. */
  fields: string[];
  Fields: ComponentType<Form<K>>;
}

function Editor<K extends SingleKind>({ kind, saved, fields, Fields }: Part<K> & { saved?: Definition<K> }) {
  const edits = useEdits(kind, SINGLE_NAME, {}, saved);
  return (
    <SettingEditor kind={kind} edits={edits} fields={fields}>
      <Fields {...edits} />
    </SettingEditor>
  );
}

/** A page that edits some of a setting of which there is one. */
export function SinglePage<K extends SingleKind>({
  title,
  description,
  ...part
}: Part<K> & { title: string; description: string }) {
  return (
    <Page title={title} description={description} width="narrow">
      <Loaded query={useSingle(part.kind)}>
        {(saved) => <Editor saved={saved ?? undefined} {...part} />}
      </Loaded>
    </Page>
  );
}
