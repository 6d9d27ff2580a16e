// A report's tables, whose rows lead to the runs behind them.
import { Group as Row, Text } from '@mantine/core';

import type { Filters } from '../logs/filters';
import { isReason, REASONS } from '../logs/outcomes';
import { type Column, DataTable } from '../ui/DataTable';
import {
  capitalize,
  formatCompact,
  formatDuration,
  formatMoney,
  formatNumber,
  formatPercent,
} from '../ui/format';
import { RowLink, TextLink } from '../ui/links';
import { Swatch } from './Chart';
import type { Grouping, Tally } from './periods';
import type { Group } from './series';

interface GroupTableProps {
  by: Grouping;
  groups: Group[];
  /** The log's filters for the whole report. */
  logs: Filters;
}

export function GroupTable({ by, groups, logs }: GroupTableProps) {
  const figure = (header: string, show: (tally: Tally) => string, from?: 'xs' | 'sm'): Column<Group> => ({
    header,
    align: 'right',
    from,
    cell: ({ tally }) => show(tally),
  });
  const columns: Column<Group>[] = [
    {
      header: capitalize(by),
      cell: ({ name, color }) => (
        <Row gap={8} wrap="nowrap">
          <Swatch color={color} />
          <RowLink to="/logs" search={{ ...logs, [by]: name }} style={{ overflowWrap: 'anywhere' }}>
            {name}
          </RowLink>
        </Row>
      ),
    },
    figure('Runs', ({ runs }) => formatNumber(runs)),
    {
      header: 'Failed',
      align: 'right',
      cell: ({ name, tally: { failed, runs } }) =>
        failed === 0 ? (
          '0'
        ) : (
          <TextLink
            to="/logs"
            search={{ ...logs, [by]: name, state: 'failed' }}
            c="var(--mantine-color-red-text)"
          >
            {formatNumber(failed)} ({formatPercent(failed / runs)})
          </TextLink>
        ),
    },
    figure('Typical time', ({ latency_ms }) => formatDuration(latency_ms?.p50), 'sm'),
    figure('95% within', ({ latency_ms }) => formatDuration(latency_ms?.p95), 'sm'),
    figure('Tokens', (tally) => formatCompact(tally.input_tokens + tally.output_tokens), 'sm'),
    figure('Credits', ({ credits }) => formatNumber(credits), 'xs'),
    figure('Cost', ({ cost }) => formatMoney(cost)),
  ];
  return <DataTable label={`Usage by ${by}`} rows={groups} rowKey={({ name }) => name} columns={columns} />;
}

export function FailureTable({ total, logs }: { total: Tally; logs: Filters }) {
  const causes = Object.entries(total.outcomes)
    .flatMap(([reason, runs]) => (isReason(reason) ? [{ reason, runs, ...REASONS[reason] }] : []))
    .sort((a, b) => b.runs - a.runs);
  return (
    <DataTable
      label="Why runs failed"
      rows={causes}
      rowKey={({ reason }) => reason}
      columns={[
        {
          header: 'Cause',
          cell: ({ reason, label }) => (
            <RowLink to="/logs" search={{ ...logs, reason }}>
              {label}
            </RowLink>
          ),
        },
        { header: 'What it means', from: 'sm', cell: ({ meaning }) => <Text c="dimmed">{meaning}</Text> },
        { header: 'Runs', align: 'right', cell: ({ runs }) => formatNumber(runs) },
      ]}
    />
  );
}
