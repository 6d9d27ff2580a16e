import { Alert, Button, Group, Progress, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';
import { useCan } from '../api/session';
import { confirm } from '../ui/confirm';
import { capitalize, formatNumber, plural } from '../ui/format';
import { TextLink } from '../ui/links';
import { Section } from '../ui/Page';
import { RelativeTime } from '../ui/RelativeTime';
import { StateBadge } from '../ui/StateBadge';
import { refreshKnowledge, type Status } from './queries';

const COLORS = { ready: 'green', syncing: 'blue', failed: 'red' };

export function SyncBadge({ status: { state } }: { status: Status }) {
  return <StateBadge state={state} color={COLORS[state]} />;
}

export function Sync({ status }: { status: Status }) {
  const { name, catalog, model, state, items, embedded, error, synced_at } = status;
  const count = plural(items, catalog ? 'row' : 'passage');
  const rebuild = useMutation({
    mutationFn: () => unwrap(api.POST('/knowledge/{name}/rebuild', { params: { path: { name } } })),
    onSuccess: refreshKnowledge,
  });
  const ask = async () => {
    const body = `${count} will be embedded anew with ${model}. Meanwhile, searches match their words.`;
    if (await confirm({ title: `Rebuild ${name}?`, body, action: 'Rebuild' })) rebuild.mutate();
  };
  const action = useCan('catalogs:write') && (
    <Button size="xs" variant="default" loading={rebuild.isPending} onClick={() => void ask()}>
      Rebuild
    </Button>
  );

  return (
    <Section title="Sync" description={model} actions={action}>
      <Group gap={8}>
        <SyncBadge status={status} />
        <Text>
          {embedded < items && `${formatNumber(embedded)} of `}
          {count}
          {catalog && (
            <>
              {' from '}
              <TextLink to="/catalogs/$name" params={{ name: catalog }} underline="always">
                {catalog}
              </TextLink>
            </>
          )}
        </Text>
        {synced_at && (
          <Text c="dimmed" ml="auto">
            Synced <RelativeTime time={synced_at} />
          </Text>
        )}
      </Group>
      {state === 'syncing' && embedded < items && (
        <Progress aria-label="Embedded" value={(100 * embedded) / items} />
      )}
      {error && <Alert color="red">{capitalize(error)}</Alert>}
    </Section>
  );
}
