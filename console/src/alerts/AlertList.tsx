import { Anchor, Button, SegmentedControl, Stack, Text } from '@mantine/core';
import { IconBellCheck, IconSettings } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';

import { api, unwrap } from '../api/client';
import { refresh } from '../api/live';
import { useCan } from '../api/session';
import { type Column, DataTable } from '../ui/DataTable';
import { capitalize, formatDuration } from '../ui/format';
import { ButtonLink } from '../ui/links';
import { Page, Toolbar } from '../ui/Page';
import { RelativeTime } from '../ui/RelativeTime';
import { useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { ShowMore } from '../ui/ShowMore';
import { StateBadge } from '../ui/StateBadge';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { type Alert, isRecovering, useAlerts, useOpenAlerts } from './queries';

const STATES = ['all', 'open', 'resolved'].map((value) => ({ value, label: capitalize(value) }));

function Words({ title, detail, path, webhook_error }: Alert) {
  const navigate = useNavigate();
  return (
    <Stack gap={2} py={4} style={{ overflowWrap: 'anywhere' }}>
      <Anchor
        href={path}
        c="var(--mantine-color-text)"
        fw={500}
        underline="never"
        data-row-link
        onClick={(event) => {
          if (event.ctrlKey || event.metaKey || event.shiftKey) return;
          event.preventDefault();
          void navigate({ href: path });
        }}
      >
        {title}
      </Anchor>
      <Text size="xs" c="dimmed">
        {detail}
      </Text>
      {webhook_error && (
        <Text size="xs" c="red">
          The webhook has not taken it: {webhook_error}
        </Text>
      )}
    </Stack>
  );
}

function State(alert: Alert) {
  if (alert.resolved_at) return <StateBadge state="resolved" />;
  return isRecovering(alert) ? (
    <StateBadge state="recovering" color="yellow" />
  ) : (
    <StateBadge state="open" color="red" />
  );
}

function Handling({ id, opened_at, resolved_at, acknowledged_by }: Alert) {
  const canAct = useCan('definitions:write');
  const acknowledge = useMutation({
    mutationFn: () => unwrap(api.POST('/alerts/{id}/acknowledge', { params: { path: { id: String(id) } } })),
    onSettled: () => refresh('alerts'),
  });
  if (resolved_at ?? acknowledged_by) {
    return (
      <Text size="xs" c="dimmed">
        {resolved_at
          ? `Lasted ${formatDuration(Date.parse(resolved_at) - Date.parse(opened_at))}`
          : `Acknowledged by ${acknowledged_by}`}
      </Text>
    );
  }
  return (
    canAct && (
      <Button
        size="xs"
        variant="default"
        loading={acknowledge.isPending}
        onClick={() => acknowledge.mutate()}
      >
        Acknowledge
      </Button>
    )
  );
}

const COLUMNS: Column<Alert>[] = [
  { header: 'State', width: 110, from: 'xs', cell: (alert) => <State {...alert} /> },
  { header: 'Alert', cell: (alert) => <Words {...alert} /> },
  { header: 'Opened', width: 110, from: 'sm', cell: ({ opened_at }) => <RelativeTime time={opened_at} /> },
  {
    header: 'Handling',
    hideHeader: true,
    align: 'right',
    width: 130,
    cell: (alert) => <Handling {...alert} />,
  },
];

export function AlertList() {
  const [{ q, state }, setParams] = useSearchParams();
  const query = useAlerts({ search: q, open: state ? state === 'open' : undefined });
  const none =
    (q ?? state) ? (
      <NoMatch what="alerts" onClear={() => setParams({ q: null, state: null })} />
    ) : (
      <EmptyState icon={IconBellCheck} title="Nothing has needed attention">
        An alert opens when a budget or a daily limit runs low, a provider fails, many runs fail, a job is set
        aside, or an event stream is stuck. It resolves by itself.
      </EmptyState>
    );
  return (
    <Page
      title="Alerts"
      count={useOpenAlerts().length}
      description="What needs attention now, and what has in the last 90 days."
      actions={
        <ButtonLink to="/settings/alerts" variant="default" leftSection={<IconSettings size={16} />}>
          Rules and webhook
        </ButtonLink>
      }
    >
      <Toolbar>
        <SearchBox label="Search alerts" delay={300} />
        <SegmentedControl
          aria-label="State"
          data={STATES}
          value={state ?? 'all'}
          onChange={(value) => setParams({ state: value === 'all' ? null : value })}
        />
      </Toolbar>
      <Loaded query={query}>
        {(rows) =>
          rows.length > 0 ? (
            <DataTable label="Alerts" rows={rows} rowKey={({ id }) => id} columns={COLUMNS} />
          ) : (
            none
          )
        }
      </Loaded>
      <ShowMore query={query} />
    </Page>
  );
}
