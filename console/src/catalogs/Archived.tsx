// Archived catalogs, folded away under the list.
import { Anchor, Button, Stack } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';

import type { Schemas } from '../api/client';
import { useCan } from '../api/session';
import { useDefinitions, usePublish } from '../definitions/hooks';
import { type Column, DataTable } from '../ui/DataTable';
import { plural } from '../ui/format';
import { notify, notifyError } from '../ui/notify';

type Row = Schemas['DefinitionSummary'];

function BringBack({ name, published, latest }: Row) {
  const publish = usePublish('catalog', name);
  const act = () =>
    publish.mutateAsync(published ?? latest).then(() => notify(`${name} is back.`), notifyError);
  if (!useCan('catalogs:write')) return null;
  return (
    <Button size="xs" variant="default" loading={publish.isPending} onClick={() => void act()}>
      Bring back
    </Button>
  );
}

const COLUMNS: Column<Row>[] = [
  { header: 'Catalog', cell: ({ name }) => name },
  { header: 'Actions', hideHeader: true, align: 'right', cell: (row) => <BringBack {...row} /> },
];

export function Archived() {
  const [opened, { toggle }] = useDisclosure();
  const all = useDefinitions('catalog', { archived: true }).data ?? [];
  const archived = all.filter(({ state }) => state === 'archived');
  if (archived.length === 0) return null;
  return (
    <Stack gap={8}>
      <Anchor component="button" c="dimmed" w="fit-content" aria-expanded={opened} onClick={toggle}>
        {opened ? 'Hide' : 'Show'} {plural(archived.length, 'archived catalog')}
      </Anchor>
      {opened && (
        <DataTable label="Archived catalogs" rows={archived} rowKey={({ name }) => name} columns={COLUMNS} />
      )}
    </Stack>
  );
}
