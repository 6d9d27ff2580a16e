import { Button, Text } from '@mantine/core';
import { useMutation, useQueryClient } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../api/client';
import { useCan } from '../api/session';
import { confirm } from '../ui/confirm';
import { type Column, DataTable } from '../ui/DataTable';
import { plural } from '../ui/format';
import { notify } from '../ui/notify';
import { Part } from '../ui/Page';
import { ShowMore } from '../ui/ShowMore';
import { Loaded } from '../ui/states';
import { SYSTEM_KEY, useSetAside } from './queries';
import { queueLabel } from './tables';

type Job = Schemas['SetAsideJob'];

/** Of one job, or else of all. */
function useRetry(id?: number) {
  const client = useQueryClient();
  return useMutation({
    async mutationFn() {
      if (id === undefined) return (await unwrap(api.POST('/system/jobs/retry'))).retried;
      await unwrap(api.POST('/system/jobs/{id}/retry', { params: { path: { id: String(id) } } }));
      return 1;
    },
    onSuccess: (count) => notify(`Put ${plural(count, 'job')} back in line`),
    onSettled: () => client.invalidateQueries({ queryKey: SYSTEM_KEY }),
  });
}

function Retry({ id }: Job) {
  const retry = useRetry(id);
  return (
    useCan('settings:write') && (
      <Button
        size="xs"
        variant="default"
        miw="max-content"
        aria-label={`Retry job ${id}`}
        loading={retry.isPending}
        onClick={() => retry.mutate()}
      >
        Retry
      </Button>
    )
  );
}

function RetryAll({ count }: { count: string }) {
  const retry = useRetry();
  const ask = async () => {
    const body = 'Each goes on from where it stopped, and may call a model or send a message.';
    if (await confirm({ title: `Retry ${count} jobs?`, body, action: 'Retry them' })) retry.mutate();
  };
  return (
    useCan('settings:write') && (
      <Button size="xs" variant="default" loading={retry.isPending} onClick={() => void ask()}>
        Retry all…
      </Button>
    )
  );
}

const COLUMNS: Column<Job>[] = [
  { header: 'Job', from: 'xs', width: 80, cell: ({ id }) => id },
  { header: 'Kind', cell: ({ kind }) => kind },
  { header: 'Queue', from: 'sm', cell: ({ queue }) => queueLabel(queue) },
  { header: 'Error', cell: ({ error }) => <Text style={{ overflowWrap: 'anywhere' }}>{error}</Text> },
  { header: 'Actions', hideHeader: true, align: 'right', width: 80, cell: (job) => <Retry {...job} /> },
];

/** `count` is as it is shown. */
export function SetAside({ count }: { count: string }) {
  const query = useSetAside();
  return (
    <Part title="Set aside" end={count !== '1' && <RetryAll count={count} />}>
      <Text c="dimmed">
        Errand met an error in these jobs, and nothing more of their work happens until they are retried. One
        whose cause is not mended comes back here.
      </Text>
      <Loaded query={query}>
        {(jobs) => <DataTable label="Jobs set aside" rows={jobs} rowKey={({ id }) => id} columns={COLUMNS} />}
      </Loaded>
      <ShowMore query={query} />
    </Part>
  );
}
