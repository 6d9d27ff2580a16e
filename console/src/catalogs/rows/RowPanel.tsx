// One whole row beside the grid: an existing one, or a new one.
import { Button, Drawer, Text } from '@mantine/core';
import { IconTrash } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';

import { useCan } from '../../api/session';
import { Loaded } from '../../ui/states';
import { useUnsavedGuard } from '../../ui/unsaved';
import { type Catalog, type Column, type Item, own, rowTitle, wholeText } from '../catalog';
import classes from '../catalogs.module.css';
import { CellNote } from './CellNote';
import { useAddRow, useDeleteRow, useEdit, useItem } from './edits';
import { RowInputs } from './RowInputs';

interface PanelProps {
  title: string;
  dirty: boolean;
  buttons: ReactNode;
  children: ReactNode;
  onSubmit: () => void;
  onClose: () => void;
}

function Panel({ title, dirty, buttons, children, onSubmit, onClose }: PanelProps) {
  useUnsavedGuard(dirty);
  return (
    <Drawer
      opened
      title={title}
      size={520}
      closeOnClickOutside={!dirty}
      closeOnEscape={!dirty}
      closeButtonProps={{ 'aria-label': 'Close', disabled: dirty }}
      overlayProps={{ backgroundOpacity: 0.15 }}
      classNames={{ content: classes.dialog, body: classes.dialogBody }}
      onClose={onClose}
    >
      <form
        className={classes.dialogBody}
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      >
        <div className={classes.dialogScroll}>{children}</div>
        {buttons && <div className={classes.dialogFoot}>{buttons}</div>}
      </form>
    </Drawer>
  );
}

interface RowPanelProps {
  catalog: Catalog;
  id: string;
  onClose: () => void;
}

export function RowPanel({ catalog, id, onClose }: RowPanelProps) {
  const query = useItem(catalog.name, id);
  const canWrite = useCan('catalogs:write');
  const [typed, setTyped] = useState<Record<string, string>>({});
  const edit = useEdit(catalog.name, { inlineError: true });
  const deleting = useDeleteRow(catalog, onClose);
  const row = query.data;
  const dirty = Object.keys(typed).length > 0;

  const type = (item: Item, column: Column, text: string) => {
    const others = Object.entries(typed).filter(([name]) => name !== column.name);
    setTyped(
      Object.fromEntries(text === wholeText(item, column) ? others : [...others, [column.name, text]]),
    );
  };
  const save = () =>
    edit.mutate({ id, values: typed }, { onSuccess: () => setTyped((now) => (now === typed ? {} : now)) });
  const buttons = canWrite && row && (
    <>
      <Button
        variant="subtle"
        color="red"
        mr="auto"
        leftSection={<IconTrash size={16} />}
        onClick={() => deleting.mutate(row)}
      >
        Delete row
      </Button>
      <Button variant="default" onClick={onClose}>
        {dirty ? 'Discard' : 'Done'}
      </Button>
      <Button type="submit" disabled={!dirty} loading={edit.isPending}>
        Save changes
      </Button>
    </>
  );

  return (
    <Panel
      title={row ? rowTitle(catalog, row) : 'Row'}
      dirty={dirty}
      buttons={buttons}
      onSubmit={save}
      onClose={onClose}
    >
      <Loaded query={query}>
        {(item) => (
          <RowInputs
            columns={catalog.columns}
            textOf={(column) => own(typed, column.name) ?? wholeText(item, column)}
            isLocked={(column) => column.key || !canWrite}
            noteOf={(column) => <CellNote catalog={catalog.name} item={item} column={column} />}
            error={edit.error}
            onChange={(column, text) => type(item, column, text)}
          />
        )}
      </Loaded>
    </Panel>
  );
}

interface NewRowPanelProps extends Omit<RowPanelProps, 'id'> {
  onAdded: (item: Item) => void;
}

export function NewRowPanel({ catalog, onAdded, onClose }: NewRowPanelProps) {
  const [typed, setTyped] = useState<Record<string, string>>({});
  const adding = useAddRow(catalog.name);
  const values = Object.fromEntries(Object.entries(typed).filter(([, text]) => text !== ''));
  const dirty = Object.keys(values).length > 0;

  const onSuccess = (item: Item) => {
    onAdded(item);
    onClose();
  };
  const note = (text: string) => (
    <Text size="xs" c="dimmed">
      {text}
    </Text>
  );
  const noteOf = ({ key, field }: Column) =>
    key
      ? note('It identifies the row, and cannot be changed later.')
      : field && note(`Leave it blank for ${field} to fill.`);
  const buttons = (
    <>
      <Button variant="default" onClick={onClose}>
        Cancel
      </Button>
      <Button type="submit" disabled={!dirty} loading={adding.isPending}>
        Add row
      </Button>
    </>
  );

  return (
    <Panel
      title="New row"
      dirty={dirty}
      buttons={buttons}
      onSubmit={() => adding.mutate(values, { onSuccess })}
      onClose={onClose}
    >
      <RowInputs
        columns={catalog.columns}
        textOf={({ name }) => own(typed, name) ?? ''}
        noteOf={noteOf}
        error={adding.error}
        onChange={({ name }, text) => setTyped({ ...typed, [name]: text })}
      />
    </Panel>
  );
}
