import { Badge, Group, Progress, Select, Stack, Text } from '@mantine/core';
import { IconPlus, IconSparkles } from '@tabler/icons-react';

import type { Schemas } from '../api/client';
import { useCan } from '../api/session';
import { type Column, DataTable } from '../ui/DataTable';
import { formatCompact, formatMoney, formatNumber, plural, sentence } from '../ui/format';
import { ButtonLink, RowLink, TextLink } from '../ui/links';
import { Page, Toolbar } from '../ui/Page';
import { matches, useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { statusOf } from './agent';
import { AgentMenu } from './AgentMenu';
import { AgentStatus } from './AgentStatus';
import { useAgents } from './queries';

type Row = Schemas['AgentSummary'];

const STATUSES = ['live', 'draft', 'paused', 'archived'].map((value) => ({ value, label: sentence(value) }));

function Name({ name, description }: Row) {
  return (
    <div>
      <RowLink to="/agents/$name" params={{ name }} style={{ overflowWrap: 'anywhere' }}>
        {name}
      </RowLink>
      <Text size="xs" c="dimmed" lineClamp={1} style={{ overflowWrap: 'anywhere' }}>
        {description}
      </Text>
    </div>
  );
}

function RunsToday({ runs_today, daily_runs }: Row) {
  const share = daily_runs > 0 ? Math.min(runs_today / daily_runs, 1) : 1;
  return (
    <Stack gap={4} align="flex-end">
      <Text style={{ whiteSpace: 'nowrap' }}>
        {formatNumber(runs_today)}{' '}
        <Text span c="dimmed">
          of {formatCompact(daily_runs)}
        </Text>
      </Text>
      <Progress
        aria-label="Share of the daily limit"
        w={88}
        size={3}
        value={runs_today > 0 ? Math.max(share * 100, 2) : 0}
        color={share >= 1 ? 'red.5' : share >= 0.8 ? 'yellow.5' : 'accent.5'}
      />
    </Stack>
  );
}

function Errors({ name, failed_today }: Row) {
  if (failed_today === 0) return <Text c="dimmed">0</Text>;
  const label = `${plural(failed_today, 'failed run')} of ${name}`;
  return (
    <TextLink to="/logs" search={{ agent: name, state: 'failed' }} c="red" fw={500} aria-label={label}>
      {formatNumber(failed_today)}
    </TextLink>
  );
}

function Cost({ cost_today, credits_today }: Row) {
  return (
    <>
      <Text c={cost_today > 0 ? undefined : 'dimmed'}>{formatMoney(cost_today)}</Text>
      <Text size="xs" c="dimmed" style={{ whiteSpace: 'nowrap' }}>
        {plural(credits_today, 'credit')}
      </Text>
    </>
  );
}

const COLUMNS: Column<Row>[] = [
  { header: 'Agent', cell: Name },
  { header: 'Status', cell: (agent) => <AgentStatus agent={agent} /> },
  {
    header: 'Tags',
    from: 'md',
    cell: ({ tags }) => (
      <Group gap={4}>
        {[...new Set(tags)].map((tag) => (
          <Badge key={tag}>{tag}</Badge>
        ))}
      </Group>
    ),
  },
  {
    header: 'Model',
    from: 'lg',
    cell: ({ model }) => <Text c="dimmed">{model === 'auto' ? 'Automatic' : model}</Text>,
  },
  { header: 'Runs today', align: 'right', from: 'xs', cell: RunsToday },
  { header: 'Errors today', align: 'right', from: 'sm', cell: Errors },
  { header: 'Cost today', align: 'right', from: 'sm', cell: Cost },
  { header: 'Actions', hideHeader: true, width: 52, cell: (agent) => <AgentMenu agent={agent} /> },
];

function Agents({ agents }: { agents: Row[] }) {
  const [{ q, status, tag }, setParams] = useSearchParams();
  const tags = [...new Set([...agents.flatMap((agent) => agent.tags), ...(tag ? [tag] : [])])].sort();
  const shown = agents.filter(
    (agent) =>
      (status ? statusOf(agent) === status : agent.state !== 'archived') &&
      (!tag || agent.tags.includes(tag)) &&
      matches(q, agent.name, agent.description, agent.model, ...agent.tags),
  );
  const filter = (name: string, value: string | undefined) => ({
    'aria-label': sentence(name),
    placeholder: `Any ${name}`,
    w: 140,
    clearable: true,
    value: value ?? null,
    onChange: (picked: string | null) => setParams({ [name]: picked }),
  });

  return (
    <>
      <Toolbar>
        <SearchBox label="Search agents" />
        <Select {...filter('status', status)} data={STATUSES} />
        {tags.length > 0 && <Select {...filter('tag', tag)} data={tags} />}
      </Toolbar>
      {shown.length > 0 ? (
        <DataTable label="Agents" rows={shown} rowKey={({ name }) => name} columns={COLUMNS} />
      ) : q || status || tag ? (
        <NoMatch what="agents" onClear={() => setParams({ q: null, status: null, tag: null })} />
      ) : (
        <EmptyState icon={IconSparkles} color="gray" title="Every agent is archived">
          Choose the status Archived to see them.
        </EmptyState>
      )}
    </>
  );
}

export function AgentList() {
  const canWrite = useCan('definitions:write');
  const agents = useAgents();
  const create = canWrite && (
    <ButtonLink to="/agents/new" leftSection={<IconPlus size={16} />}>
      New agent
    </ButtonLink>
  );

  return (
    <Page
      title="Agents"
      description="Define a job once, then put it to work on a catalog, in a journey, in a chat or through the API."
      actions={agents.data?.length !== 0 && create}
    >
      <Loaded query={agents}>
        {(all) =>
          all.length > 0 ? (
            <Agents agents={all} />
          ) : (
            <EmptyState icon={IconSparkles} title="No agents yet" action={create}>
              An agent is a set of instructions for an AI model: sort these products, judge this review, write
              a subject line.{' '}
              {canWrite
                ? 'Start from a template, and try it in a minute.'
                : 'An editor can make the first one.'}
            </EmptyState>
          )
        }
      </Loaded>
    </Page>
  );
}
