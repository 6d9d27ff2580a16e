import { Alert, Group, Modal, Progress, Stack, Text } from '@mantine/core';
import { IconFileImport } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import { useEffect } from 'react';

import { api, unwrap } from '../../api/client';
import { STANDING } from '../../catalogs/imports/Unfinished';
import { FileChooser, FileLabel } from '../../ui/FileChooser';
import { ButtonLink } from '../../ui/links';
import { ErrorAlert } from '../../ui/states';
import { useUpload } from '../../ui/useUpload';
import type { Import } from './imports';

function Sending({ file, onClose }: { file: File; onClose: () => void }) {
  const navigate = useNavigate();
  const { upload, sent } = useUpload<Import>(file, ({ id }) =>
    navigate({ to: '/people/imports/$id', params: { id } }),
  );
  const { mutate } = upload;
  useEffect(() => mutate('/profile-imports'), [mutate]);
  return (
    <Modal opened title="Import people" closeOnClickOutside={false} onClose={onClose}>
      <Stack gap="md">
        <FileLabel file={file} sent={sent} />
        <Progress aria-label="Upload" value={(100 * sent) / Math.max(file.size, 1)} />
        <ErrorAlert error={upload.error} />
      </Stack>
    </Modal>
  );
}

export function ImportButton() {
  return <FileChooser into="People">{(file, close) => <Sending file={file} onClose={close} />}</FileChooser>;
}

/** Imports that someone began and left. */
export function Unfinished() {
  const { data } = useQuery({
    queryKey: ['people', 'imports'],
    queryFn: () => unwrap(api.GET('/profile-imports')),
  });
  return data?.imports.slice(0, 2).map(({ id, file, state }) => (
    <Alert key={id} color="blue" role="note" icon={<IconFileImport size={16} />}>
      <Group gap={8}>
        <Text mr="auto">
          <b>{file}</b> {STANDING[state]}
        </Text>
        <ButtonLink to="/people/imports/$id" params={{ id }} size="compact-xs" variant="default">
          {state === 'importing' ? 'Watch' : 'Review'}
        </ButtonLink>
      </Group>
    </Alert>
  ));
}
