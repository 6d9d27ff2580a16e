import { Alert, Badge, Button, Group, Text } from '@mantine/core';
import { IconSparkles, IconTable } from '@tabler/icons-react';

import { useCan } from '../api/session';
import { type Column, DataTable } from '../ui/DataTable';
import { formatNumber } from '../ui/format';
import { RowLink } from '../ui/links';
import { Page, Toolbar } from '../ui/Page';
import { matches, useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { Archived } from './Archived';
import { attachedFields, type Catalog, useCatalogs } from './catalog';
import { FieldStatus } from './fields/FieldStatus';
import { ImportButton } from './imports/ImportButton';

/** With an agent to place, a catalog's name leads to a new field for it. */
function Name({ catalog: { name, description }, agent }: { catalog: Catalog; agent?: string }) {
  return (
    <div style={{ overflowWrap: 'anywhere' }}>
      <RowLink
        to={agent ? '/catalogs/$name/new-field' : '/catalogs/$name'}
        params={{ name }}
        search={{ agent }}
      >
        {name}
      </RowLink>
      <Text size="xs" c="dimmed" lineClamp={1}>
        {description}
      </Text>
    </div>
  );
}

function Fields(catalog: Catalog) {
  const fields = attachedFields(catalog);
  if (fields.length === 0) return <Text c="dimmed">None yet</Text>;
  return (
    <Group gap={4}>
      {fields.map((field) => (
        <Group key={field.name} gap={4}>
          <Badge color="accent" leftSection={<IconSparkles size={12} aria-hidden />}>
            {field.name}
          </Badge>
          {field.state !== 'idle' && <FieldStatus field={field} />}
        </Group>
      ))}
    </Group>
  );
}

function Catalogs({ catalogs, agent }: { catalogs: Catalog[]; agent?: string }) {
  const [{ q }, setParams] = useSearchParams();
  const shown = catalogs.filter(({ name, description, fields }) =>
    matches(q, name, description, ...fields.map((field) => field.name)),
  );
  const columns: Column<Catalog>[] = [
    { header: 'Catalog', cell: (catalog) => <Name catalog={catalog} agent={agent} /> },
    { header: 'Agent fields', from: 'sm', cell: Fields },
    { header: 'Columns', align: 'right', from: 'xs', width: 110, cell: (row) => row.columns.length },
    { header: 'Rows', align: 'right', width: 110, cell: ({ items }) => formatNumber(items) },
  ];
  return (
    <>
      <Toolbar>
        <SearchBox label="Search catalogs" />
      </Toolbar>
      {shown.length > 0 ? (
        <DataTable label="Catalogs" rows={shown} rowKey={({ name }) => name} columns={columns} />
      ) : (
        <NoMatch what="catalogs" onClear={() => setParams({ q: null })} />
      )}
    </>
  );
}

export function CatalogList() {
  const canWrite = useCan('catalogs:write');
  const [params, setParams] = useSearchParams();
  const agent = canWrite ? params.agent : undefined;
  const catalogs = useCatalogs();
  const importing = canWrite && catalogs.data && <ImportButton existing={catalogs.data} agent={agent} />;

  return (
    <Page
      title="Catalogs"
      description="Your products, reviews or any other table, with columns that agents fill."
      actions={catalogs.data?.length !== 0 && importing}
    >
      {agent && (
        <Alert color="accent" role="note" icon={<IconSparkles size={16} />}>
          <Group justify="space-between" gap={8}>
            <Text>
              Choose the catalog for <b>{agent}</b> to fill, or import a new one.
            </Text>
            <Button size="compact-xs" variant="subtle" onClick={() => setParams({ agent: null })}>
              Not now
            </Button>
          </Group>
        </Alert>
      )}
      <Loaded query={catalogs}>
        {(all) =>
          all.length > 0 ? (
            <Catalogs catalogs={all} agent={agent} />
          ) : (
            <EmptyState icon={IconTable} title="No catalogs yet" action={importing}>
              {canWrite
                ? 'Drop a CSV, Excel or JSON Lines file on this page.'
                : 'An editor can import a file.'}{' '}
              It becomes a table to which an agent can add columns: a category, a description, a translation.
            </EmptyState>
          )
        }
      </Loaded>
      <Archived />
    </Page>
  );
}
