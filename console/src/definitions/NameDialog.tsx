import { Button, Group, Modal, Stack, TextInput } from '@mantine/core';
import { type SyntheticEvent, useState } from 'react';

import { ErrorAlert } from '../ui/states';
import { type Kind, useDefinitions } from './hooks';
import { freeName, nameError, toName } from './names';

interface NameDialogProps {
  kind: Kind;
  title: string;
  action: string;
  suggestion: string;
  /** How the attempt to make it is going. */
  attempt: { isPending: boolean; isSuccess: boolean; error: unknown };
  onSubmit: (name: string) => void;
  onClose: () => void;
}

/** Asks for a new definition's name. */
export function NameDialog({ kind, title, action, suggestion, attempt, onSubmit, onClose }: NameDialogProps) {
  const others = useDefinitions(kind, { archived: true }).data ?? [];
  // `new` is the gallery's address.
  const taken = ['new', ...others.map(({ name }) => name)];
  const [typed, setTyped] = useState<string>();
  const [error, setError] = useState<string | null>(null);
  const name = typed ?? (suggestion && freeName(suggestion, taken));

  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    const tidy = name.replace(/-+$/, '');
    const fault = nameError(tidy) ?? (taken.includes(tidy) ? 'That name is taken.' : null);
    setTyped(tidy);
    setError(fault);
    if (!fault) onSubmit(tidy);
  };

  return (
    <Modal opened onClose={onClose} title={title}>
      <Stack component="form" gap="md" onSubmit={submit}>
        <TextInput
          label="Name"
          description={`Logs, links and the API know the ${kind} by this name. It cannot be changed later.`}
          placeholder={kind === 'agent' ? 'review-triage' : 'spring-sale'}
          data-autofocus
          autoComplete="off"
          value={name}
          error={error}
          onChange={(event) => {
            setTyped(toName(event.currentTarget.value));
            setError(null);
          }}
        />
        <ErrorAlert error={attempt.error} />
        <Group justify="flex-end" gap={8}>
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" loading={attempt.isPending || attempt.isSuccess}>
            {action}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
