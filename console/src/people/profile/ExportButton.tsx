import { Button, Tooltip } from '@mantine/core';
import { IconDownload } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';

import { api, unwrap } from '../../api/client';

/** Saves all that is kept about a person. */
export function ExportButton({ id }: { id: string }) {
  const save = useMutation({
    async mutationFn() {
      const file = await unwrap(
        api.POST('/profiles/{id}/export', { params: { path: { id } }, parseAs: 'blob' }),
      );
      const href = URL.createObjectURL(file);
      Object.assign(document.createElement('a'), { href, download: `person-${id}.json` }).click();
      URL.revokeObjectURL(href);
    },
  });
  return (
    <Tooltip label="Their profile, events, journeys, messages, conversations and agent runs, as one JSON file.">
      <Button
        variant="default"
        leftSection={<IconDownload size={16} />}
        loading={save.isPending}
        onClick={() => save.mutate()}
      >
        Export
      </Button>
    </Tooltip>
  );
}
