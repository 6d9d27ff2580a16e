// The page of one provider, brand or content block.
import { Button } from '@mantine/core';
import { IconArchive, IconArchiveOff } from '@tabler/icons-react';
import { useParams } from '@tanstack/react-router';

import { hasStatus } from '../api/client';
import { useCan } from '../api/session';
import { type Definition, type Kind, useDefinition, usePublish, useSetState } from '../definitions/hooks';
import { scopeToWrite } from '../definitions/kinds';
import { confirm } from '../ui/confirm';
import { NotFoundPage } from '../ui/ErrorPage';
import { capitalize } from '../ui/format';
import { notify, notifyError } from '../ui/notify';
import { Page } from '../ui/Page';
import { Loaded } from '../ui/states';
import { type Collection, pluralOf } from './collection';
import { useEdits } from './edits';
import { SettingEditor } from './SettingEditor';
import classes from './settings.module.css';
import { Standing } from './Standing';

interface ItemProps<K extends Kind> {
  of: Collection<K>;
  saved: Definition<K>;
}

function ArchiveButton<K extends Kind>({ of, saved }: ItemProps<K>) {
  const { name } = saved;
  const setState = useSetState(of.kind);
  const publish = usePublish(of.kind, name);

  const archive = async () => {
    const effect = of.archiving ?? `${of.users ?? 'Agents'} can no longer use it.`;
    const body = `${effect} Its versions stay, and you can bring it back.`;
    if (await confirm({ title: `Archive ${name}?`, body, action: 'Archive', danger: true }))
      setState.mutate({ name, state: 'archived' }, { onSuccess: () => notify(`${name} is archived.`) });
  };
  const bringBack = () =>
    publish.mutateAsync(saved.published ?? saved.latest).then(() => notify(`${name} is back.`), notifyError);

  return saved.state === 'archived' ? (
    <Button variant="default" leftSection={<IconArchiveOff size={16} />} onClick={() => void bringBack()}>
      Bring back
    </Button>
  ) : (
    <Button variant="default" leftSection={<IconArchive size={16} />} onClick={() => void archive()}>
      Archive
    </Button>
  );
}

function Item<K extends Kind>({ of, saved }: ItemProps<K>) {
  const edits = useEdits(of.kind, saved.name, of.blank, saved);
  const editor = (
    <SettingEditor
      kind={of.kind}
      own={of.tabs}
      edits={edits}
      fields={of.fields}
      lead={of.Lead && <of.Lead {...edits} />}
    >
      <of.Fields {...edits} />
    </SettingEditor>
  );
  if (!of.Aside || edits.readOnly) return editor;
  return (
    <div className={classes.beside}>
      {editor}
      <div className={classes.aside}>
        <of.Aside {...edits} />
      </div>
    </div>
  );
}

export function ItemPage<K extends Kind>({ of }: { of: Collection<K> }) {
  const { name = '' } = useParams({ strict: false });
  const query = useDefinition(of.kind, name);
  const canWrite = useCan(scopeToWrite(of.kind));
  if (hasStatus(query.error, 404)) return <NotFoundPage what={of.noun} />;
  return (
    <Page
      title={name}
      width={of.tabs || (of.Aside && canWrite) ? 'wide' : 'narrow'}
      parent={{ label: capitalize(pluralOf(of)), to: of.path }}
      badges={query.data && <Standing of={query.data} />}
      actions={
        query.data && (
          <>
            {canWrite && <ArchiveButton of={of} saved={query.data} />}
            {of.Action && <of.Action saved={query.data} />}
          </>
        )
      }
    >
      <Loaded query={query}>{(saved) => <Item key={name} of={of} saved={saved} />}</Loaded>
    </Page>
  );
}
