import { Group, Text, Tooltip } from '@mantine/core';
import { IconAlertTriangle } from '@tabler/icons-react';

import { type Column, DataTable } from '../ui/DataTable';
import { formatDateTime, formatDuration, formatMoney, formatNumber, formatValue, plural } from '../ui/format';
import { RowLink } from '../ui/links';
import { isRecord } from '../ui/values';
import classes from './logs.module.css';
import { Outcome } from './Outcome';
import { modelTime, type Run, sourceLabel } from './outcomes';

const started = new Intl.DateTimeFormat('en-US', {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  hourCycle: 'h23',
});

/** The values alone, since every row of an agent has the same names. */
function gist(value: unknown): string {
  const parts = isRecord(value) ? Object.values(value) : [value];
  return parts.map(formatValue).filter(Boolean).join(' · ').slice(0, 200);
}

const line = (text: string, dimmed = false) => (
  <Text truncate c={dimmed ? 'dimmed' : undefined}>
    {text || '–'}
  </Text>
);

function Ending({ run }: { run: Run }) {
  const warnings = plural(run.warnings.length, 'warning');
  return (
    <Group gap={6} wrap="nowrap">
      <Outcome run={run} />
      {run.warnings.length > 0 && (
        <Tooltip label={run.warnings.join('. ')}>
          <IconAlertTriangle size={14} role="img" aria-label={warnings} className={classes.warned} />
        </Tooltip>
      )}
    </Group>
  );
}

const COLUMNS: Column<Run>[] = [
  {
    header: 'Started',
    width: 136,
    from: 'xs',
    cell: ({ created_at }) => (
      <Text component="time" c="dimmed" dateTime={created_at} title={formatDateTime(created_at)}>
        {started.format(new Date(created_at))}
      </Text>
    ),
  },
  {
    header: 'Agent',
    width: 170,
    cell: ({ id, agent, version }) => (
      <Group gap={6} wrap="nowrap">
        <RowLink to="/logs/$id" params={{ id }} aria-label={`${agent}, run ${id}`} truncate>
          {agent}
        </RowLink>
        <Text span size="xs" c="dimmed">
          {version ? `v${version}` : 'draft'}
        </Text>
      </Group>
    ),
  },
  { header: 'Outcome', width: 164, cell: (run) => <Ending run={run} /> },
  { header: 'Input', from: 'lg', cell: ({ input }) => line(gist(input), true) },
  {
    header: 'Output',
    from: 'md',
    cell: (run) =>
      run.payload_dropped
        ? line('No longer kept', true)
        : line(`${run.used_fallback ? 'Fallback: ' : ''}${gist(run.output)}`, run.state !== 'succeeded'),
  },
  { header: 'Source', width: 132, from: 'xl', cell: ({ source }) => line(sourceLabel(source), true) },
  {
    header: 'Time',
    width: 76,
    align: 'right',
    from: 'md',
    cell: (run) => formatDuration(modelTime(run)),
  },
  {
    header: 'Tokens',
    width: 70,
    align: 'right',
    from: 'xl',
    cell: ({ usage }) => formatNumber(usage.input_tokens + usage.output_tokens || null),
  },
  {
    header: 'Cost',
    width: 88,
    align: 'right',
    from: 'lg',
    cell: ({ usage }) => formatMoney(usage.cost || null),
  },
];

export function RunTable({ runs }: { runs: Run[] }) {
  return <DataTable label="Runs" rows={runs} rowKey={({ id }) => id} columns={COLUMNS} />;
}
