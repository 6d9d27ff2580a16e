// Says which catalog a file is for, and sends it.
import { Autocomplete, Button, Group, Modal, Progress, Stack } from '@mantine/core';
import { useNavigate } from '@tanstack/react-router';
import { type SyntheticEvent, useEffect, useState } from 'react';

import { nameError, toName } from '../../definitions/names';
import { FileLabel } from '../../ui/FileChooser';
import { plural } from '../../ui/format';
import { ErrorAlert } from '../../ui/states';
import { useUpload } from '../../ui/useUpload';
import type { Catalog } from '../catalog';
import type { Import } from './imports';

export interface Destination {
  /** The catalog, if it is settled. */
  into?: string;
  /** Otherwise, those to choose from, beside a new one. */
  existing?: Catalog[];
  /** An agent to put on the catalog afterwards. */
  agent?: string;
}

const tidy = (name: string) => name.replace(/-+$/, '');

const pathOf = (name: string) => `/catalogs/${name}/imports`;

export function UploadDialog({
  file,
  into,
  existing = [],
  agent,
  onClose,
}: Destination & { file: File; onClose: () => void }) {
  const navigate = useNavigate();
  const { upload, sent } = useUpload<Import>(file, ({ catalog, id }) =>
    navigate({ to: '/catalogs/$name/imports/$id', params: { name: catalog, id }, search: { agent } }),
  );
  const [name, setName] = useState(into ?? tidy(toName(file.name.replace(/\.[^.]*$/, ''))));
  const [fault, setFault] = useState<string | null>(null);
  const names = existing.map((catalog) => catalog.name);
  const known = existing.find((catalog) => catalog.name === name);

  const { mutate } = upload;
  useEffect(() => (into ? mutate(pathOf(into)) : undefined), [into, mutate]);

  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    const chosen = into ?? known?.name ?? tidy(name);
    setFault(nameError(chosen));
    if (!nameError(chosen)) mutate(pathOf(chosen));
  };

  return (
    <Modal
      opened
      title={into ? `Import into ${into}` : 'Import a file'}
      closeOnClickOutside={false}
      onClose={onClose}
    >
      <Stack component="form" gap="md" onSubmit={submit}>
        <FileLabel file={file} sent={upload.isPending ? sent : undefined} />
        {!into && (
          <Autocomplete
            label="Catalog"
            description={
              known
                ? `It has ${plural(known.items, 'row')}. You will see what the file changes before it does.`
                : `A new one, under a name that cannot be changed later.${names.length > 0 ? ' Or type the name of one to update.' : ''}`
            }
            inputWrapperOrder={['label', 'input', 'description', 'error']}
            data-autofocus
            openOnFocus={false}
            data={names}
            disabled={upload.isPending}
            value={name}
            error={fault}
            onChange={(typed) => setName(names.includes(typed) ? typed : toName(typed))}
          />
        )}
        {upload.isPending && <Progress aria-label="Upload" value={(100 * sent) / Math.max(file.size, 1)} />}
        <ErrorAlert error={upload.error} />
        <Group justify="flex-end" gap={8}>
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" loading={upload.isPending}>
            {upload.isError ? 'Try again' : 'Upload and review'}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
