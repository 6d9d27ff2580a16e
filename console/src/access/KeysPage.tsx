import { Badge, Button, Group, Text } from '@mantine/core';
import { modals } from '@mantine/modals';
import { IconKey, IconPlus } from '@tabler/icons-react';
import { useMutation, useQuery } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../api/client';
import { confirm } from '../ui/confirm';
import { type Column, DataTable } from '../ui/DataTable';
import { formatDate, formatRelative } from '../ui/format';
import { TextLink } from '../ui/links';
import { notify } from '../ui/notify';
import { Toolbar } from '../ui/Page';
import { RelativeTime } from '../ui/RelativeTime';
import { matches, useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { AdminPage } from './AdminPage';
import { KeyForm } from './KeyForm';
import { keysQuery, refreshed } from './queries';
import { SCOPES } from './roles';

type Key = Schemas['ApiKey'];

const openForm = () => modals.open({ title: 'New API key', size: 560, children: <KeyForm /> });

export function KeysPage() {
  const description = (
    <>
      Keys let your own programs call <TextLink to="/reference">the API</TextLink>, each with only the rights
      that it needs.
    </>
  );
  const action = (
    <Button leftSection={<IconPlus size={16} />} onClick={openForm}>
      New key
    </Button>
  );
  return (
    <AdminPage title="API keys" description={description} actions={action}>
      <Keys />
    </AdminPage>
  );
}

function Keys() {
  const [{ q }, setParams] = useSearchParams();
  const query = useQuery(keysQuery);
  if (query.data?.length === 0) {
    const action = (
      <Button variant="default" onClick={openForm}>
        Create the first key
      </Button>
    );
    return (
      <EmptyState icon={IconKey} title="No API keys yet" action={action}>
        With a key, your site or your scripts can run agents and load catalogs. Make one for each program, so
        that you can revoke it alone.
      </EmptyState>
    );
  }
  return (
    <>
      <Toolbar>
        <SearchBox label="Search keys" />
      </Toolbar>
      <Loaded query={query}>
        {(keys) => {
          const rows = keys.filter((key) =>
            matches(q, key.name, key.last_four, key.created_by, ...key.scopes),
          );
          if (rows.length === 0) return <NoMatch what="keys" onClear={() => setParams({ q: null })} />;
          return <KeyTable rows={rows} now={query.dataUpdatedAt} />;
        }}
      </Loaded>
    </>
  );
}

async function revoke({ id, name, used_at }: Key) {
  const use = used_at ? `It was last used ${formatRelative(used_at)}.` : 'It has never been used.';
  const body = `Whatever sends this key is refused from now on. ${use}`;
  if (!(await confirm({ title: `Revoke ${name}?`, body, action: 'Revoke key', danger: true }))) return;
  await unwrap(api.DELETE('/keys/{id}', { params: { path: { id } } })).then(refreshed);
  notify(`${name} is revoked.`);
}

function KeyTable({ rows, now }: { rows: Key[]; now: number }) {
  const revoking = useMutation({ mutationFn: revoke });
  const expiry = ({ expires_at }: Key) => {
    if (!expires_at) return 'Never';
    return Date.parse(expires_at) > now ? (
      <RelativeTime time={expires_at} />
    ) : (
      <Badge color="red">Expired</Badge>
    );
  };
  const columns: Column<Key>[] = [
    {
      header: 'Key',
      cell: (key) => (
        <>
          <Text fw={500} style={{ overflowWrap: 'anywhere' }}>
            {key.name}
          </Text>
          <Text size="xs" c="dimmed" ff="monospace">
            errand_…{key.last_four}
          </Text>
        </>
      ),
    },
    { header: 'Scopes', from: 'sm', cell: (key) => <Scopes of={key} /> },
    {
      header: 'Created',
      from: 'lg',
      cell: (key) => (
        <>
          <Text style={{ whiteSpace: 'nowrap' }}>{formatDate(key.created_at)}</Text>
          <Text size="xs" c="dimmed">
            by {key.created_by}
          </Text>
        </>
      ),
    },
    {
      header: 'Last used',
      width: 100,
      cell: (key) => (key.used_at ? <RelativeTime time={key.used_at} /> : 'Never'),
    },
    { header: 'Expires', width: 100, from: 'xs', cell: expiry },
    {
      header: 'Actions',
      hideHeader: true,
      align: 'right',
      width: 88,
      cell: (key) => (
        <Button
          size="xs"
          variant="default"
          aria-label={`Revoke ${key.name}`}
          onClick={() => revoking.mutate(key)}
        >
          Revoke
        </Button>
      ),
    },
  ];
  return <DataTable label="API keys" rows={rows} rowKey={(key) => key.id} columns={columns} />;
}

function Scopes({ of: { scopes } }: { of: Key }) {
  if (scopes.length === Object.keys(SCOPES).length) return <Badge color="yellow">Everything</Badge>;
  return (
    <Group gap={4} maw={340}>
      {scopes.map((scope) => (
        <Badge key={scope} title={SCOPES[scope]}>
          {scope}
        </Badge>
      ))}
    </Group>
  );
}
