// Imports that someone began and left, shown above their catalog.
import { Alert, Button, Group, Text } from '@mantine/core';
import { IconFileImport } from '@tabler/icons-react';

import { useCan } from '../../api/session';
import { ButtonLink } from '../../ui/links';
import { type Import, useDiscard, useUnfinishedImports } from './imports';

const MOST_SHOWN = 2;

export const STANDING: Record<Import['state'], string> = {
  reading: 'is being read.',
  ready: 'is uploaded, and waits to be reviewed.',
  importing: 'is being imported.',
  failed: 'could not be imported.',
  done: 'is imported.',
};

function Note({ upload }: { upload: Import }) {
  const { catalog: name, id, file, state } = upload;
  const discard = useDiscard(upload);
  return (
    <Alert color="blue" role="note" flex="none" icon={<IconFileImport size={16} />}>
      <Group gap={8}>
        <Text mr="auto">
          <b>{file}</b> {STANDING[state]}
        </Text>
        {state !== 'importing' && (
          <Button
            size="compact-xs"
            variant="default"
            loading={discard.isPending}
            onClick={() => discard.mutate()}
          >
            Discard
          </Button>
        )}
        <ButtonLink
          to="/catalogs/$name/imports/$id"
          params={{ name, id }}
          size="compact-xs"
          variant="default"
        >
          {state === 'importing' ? 'Watch' : 'Review'}
        </ButtonLink>
      </Group>
    </Alert>
  );
}

export function Unfinished({ name }: { name: string }) {
  const imports = useUnfinishedImports(name).data ?? [];
  if (!useCan('catalogs:write')) return null;
  return imports.slice(0, MOST_SHOWN).map((upload) => <Note key={upload.id} upload={upload} />);
}
