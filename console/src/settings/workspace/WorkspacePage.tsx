import type { ComponentType } from 'react';

import type { Definition } from '../../definitions/hooks';
import { Page } from '../../ui/Page';
import { Loaded } from '../../ui/states';
import { type Form, useEdits } from '../edits';
import { SettingEditor } from '../SettingEditor';
import { useWorkspace, WORKSPACE } from './workspace';

interface Part {
  /** The parts of the body whose faults the form shows itself. */
  fields: string[];
  Fields: ComponentType<Form<'workspace'>>;
}

function Editor({ saved, fields, Fields }: Part & { saved?: Definition<'workspace'> }) {
  const edits = useEdits('workspace', WORKSPACE, {}, saved);
  return (
    <SettingEditor kind="workspace" edits={edits} fields={fields}>
      <Fields {...edits} />
    </SettingEditor>
  );
}

/** A page that edits some of the workspace's settings. */
export function WorkspacePage({
  title,
  description,
  ...part
}: Part & { title: string; description: string }) {
  return (
    <Page title={title} description={description} width="narrow">
      <Loaded query={useWorkspace()}>{(saved) => <Editor saved={saved ?? undefined} {...part} />}</Loaded>
    </Page>
  );
}
