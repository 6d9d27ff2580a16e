import { Button, Group, Modal, Stack, TextInput } from '@mantine/core';
import { useNavigate } from '@tanstack/react-router';
import { type SyntheticEvent, useState } from 'react';

import { type Kind, useDefinitions } from '../definitions/hooks';
import { freeName, nameError, toName } from '../definitions/names';
import { errorAt } from '../definitions/problems';
import { confirm } from '../ui/confirm';
import { ErrorAlert } from '../ui/states';
import { useUnsavedGuard } from '../ui/unsaved';
import type { Collection } from './collection';
import { unplaced, useEdits } from './edits';

export function AddDialog<K extends Kind>({ of, onClose }: { of: Collection<K>; onClose: () => void }) {
  const navigate = useNavigate();
  const taken = useDefinitions(of.kind, { archived: true }).data?.map(({ name }) => name) ?? [];
  const [typed, setTyped] = useState<string>();
  const [fault, setFault] = useState<string | null>(null);
  const edits = useEdits(of.kind, '', of.blank);
  const name = typed ?? freeName(of.suggestName?.(edits.body) ?? '', taken);
  useUnsavedGuard(edits.dirty);

  const submit = async (event: SyntheticEvent) => {
    event.preventDefault();
    const tidy = name.replace(/-+$/, '');
    const wrong = nameError(tidy) ?? (taken.includes(tidy) ? 'That name is taken.' : null);
    setTyped(tidy);
    setFault(wrong);
    if (!wrong && (await edits.save(tidy)))
      await navigate({ href: `${of.path}/${tidy}`, replace: true, ignoreBlocker: true });
  };
  const close = async () => {
    const question = {
      title: `Discard this ${of.noun}?`,
      body: 'It has not been saved.',
      action: 'Discard',
      danger: true,
    };
    if (!edits.dirty || (await confirm(question))) onClose();
  };

  const nameField = (
    <TextInput
      label="Name"
      description={`${of.users ?? 'Agents'} know the ${of.noun} by this name. It cannot be changed later.`}
      placeholder={of.exampleName}
      data-autofocus={of.suggestName ? undefined : true}
      autoComplete="off"
      value={name}
      error={fault ?? errorAt(edits.problems, 'name')}
      onChange={(event) => {
        setTyped(toName(event.currentTarget.value));
        setFault(null);
      }}
    />
  );
  return (
    <Modal
      opened
      size={620}
      title={`Add ${/^[aeiou]/.test(of.noun) ? 'an' : 'a'} ${of.noun}`}
      closeOnEscape={!edits.dirty}
      onClose={() => void close()}
    >
      <Stack component="form" onSubmit={(event) => void submit(event)}>
        <of.NewFields {...edits} name={name} nameField={nameField} />
        <ErrorAlert error={unplaced(edits, ['name', ...of.fields])} />
        <Group justify="flex-end" gap={8}>
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" loading={edits.saving}>
            Save {of.noun}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
