import { Drawer, Stack, Text, Title } from '@mantine/core';

import { type Column, DataTable } from '../ui/DataTable';
import { formatDateTime, formatDuration, formatValue, plural } from '../ui/format';
import { RowLink, TextLink } from '../ui/links';
import { useSearchParams } from '../ui/search';
import { StateBadge } from '../ui/StateBadge';
import { Facts, JsonView } from '../ui/values';
import { type Call, citationsIn, standingOf, verbOf } from './calls';
import classes from './plans.module.css';
import { ToolResult } from './ToolResult';

function State({ call }: { call: Call }) {
  const { label, color } = standingOf(call);
  return <StateBadge state={label} color={color} />;
}

function gist({ result }: Call): string {
  const found = citationsIn(result?.result ?? '');
  if (found.length === 0) return result?.result.slice(0, 300) ?? '–';
  return `${plural(found.length, 'source')}: ${found.map(({ title }) => title).join(', ')}`;
}

const line = (text: string) => (
  <Text c="dimmed" truncate>
    {text}
  </Text>
);

const took = ({ started, result }: Call) => formatDuration(started && result?.ms);

const COLUMNS: Column<Call>[] = [
  {
    header: 'Tool',
    cell: ({ id, tool }) => (
      <RowLink to="." search={{ tab: 'tools', call: id }} resetScroll={false}>
        {tool}
      </RowLink>
    ),
  },
  { header: 'Called by', from: 'md', cell: ({ run }) => line(run.agent) },
  { header: 'State', width: 150, cell: (call) => <State call={call} /> },
  { header: 'Arguments', width: '24%', from: 'sm', cell: (call) => line(formatValue(call.arguments)) },
  { header: 'Result', width: '24%', from: 'sm', cell: (call) => line(gist(call)) },
  { header: 'Took', width: 80, align: 'right', from: 'xs', cell: took },
];

function Execution({ call }: { call: Call }) {
  const { run, tool, started, answered, result } = call;
  const link = (id: string, name: string) => (
    <TextLink to="/logs/$id" params={{ id }}>
      {name}
    </TextLink>
  );
  return (
    <Stack gap="sm">
      <Facts
        items={[
          ['State', <State call={call} />],
          ['Called by', link(run.id, run.agent)],
          answered != null && [`${verbOf(answered)} by`, `${answered.by}, ${formatDateTime(answered.at)}`],
          answered?.approve != null && Boolean(answered.text) && ['Their reason', answered.text],
          started != null && ['Started', formatDateTime(started.at)],
          started != null && ['Took', took(call)],
          started?.child != null && ['Handed to', link(started.child.run, `Run ${started.child.run}`)],
          started != null && ['Idempotency key', started.key],
        ]}
      />
      <Title order={3}>Arguments</Title>
      <JsonView label={`Arguments of ${tool}`} value={call.arguments} />
      {result && (
        <>
          <Title order={3}>{result.is_cut ? 'Result, cut to the agent’s limit' : 'Result'}</Title>
          <ToolResult tool={tool} result={result.result} />
        </>
      )}
    </Stack>
  );
}

export function ToolExecutions({ calls }: { calls: Call[] }) {
  const [params, setParams] = useSearchParams();
  const open = calls.find(({ id }) => id === params.call);
  if (calls.length === 0) return <Text c="dimmed">No tool has been called.</Text>;
  return (
    <div className={classes.fixed}>
      <DataTable label="Tool executions" rows={calls} rowKey={({ id }) => id} columns={COLUMNS} />
      <Drawer opened={Boolean(open)} size={560} title={open?.tool} onClose={() => setParams({ call: null })}>
        {open && <Execution call={open} />}
      </Drawer>
    </div>
  );
}
