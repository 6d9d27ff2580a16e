import { Text } from '@mantine/core';
import { IconCpu, IconSparkles, IconTool, IconUser } from '@tabler/icons-react';

import { Outcome } from '../logs/Outcome';
import { type Column, DataTable } from '../ui/DataTable';
import { formatDateTime, formatDuration } from '../ui/format';
import { RowLink } from '../ui/links';
import { StateBadge } from '../ui/StateBadge';
import type { Plan } from './calls';
import classes from './plans.module.css';
import { scaleOf, type Task, tasksOf } from './tree';

const ICONS = { agent: IconSparkles, model: IconCpu, tool: IconTool, person: IconUser };

function Name({ task: { kind, depth, name, note, run, call } }: { task: Task }) {
  const Icon = ICONS[kind];
  return (
    <div className={classes.task} data-depth={depth}>
      <span className={classes.indent} style={{ width: depth * 18 }} />
      <Icon size={15} stroke={1.75} role="img" aria-label={`Level ${depth + 1}, ${kind}`} />
      {call ? (
        <RowLink to="." search={{ tab: 'tools', call: call.id }} resetScroll={false} fw={400} truncate>
          {name}
        </RowLink>
      ) : (
        <RowLink to="/logs/$id" params={{ id: run.id }} fw={kind === 'agent' ? 600 : 400} truncate>
          {name}
        </RowLink>
      )}
      <Text span c="dimmed" flex={1} truncate>
        {note}
      </Text>
    </div>
  );
}

export function Tasks({ plan, now }: { plan: Plan; now: number }) {
  const tasks = tasksOf(plan, now);
  const place = scaleOf(tasks);
  const bar = ({ start, end, kind, color }: Task) => (
    <div className={classes.track} title={formatDateTime(start)}>
      <span
        data-kind={kind}
        data-failed={color === 'red' || undefined}
        style={{ left: `${100 * place(start)}%`, width: `${100 * (place(end) - place(start))}%` }}
      />
    </div>
  );
  const columns: Column<Task>[] = [
    { header: 'Task', cell: (task) => <Name task={task} /> },
    {
      header: 'State',
      width: 170,
      cell: ({ kind, run, label, color }) =>
        kind === 'agent' ? <Outcome run={run} /> : <StateBadge state={label} color={color} />,
    },
    {
      header: 'Took',
      width: 100,
      align: 'right',
      from: 'xs',
      cell: ({ start, end }) => formatDuration(end - start),
    },
    { header: 'Timeline, with waits shortened', width: '40%', from: 'sm', cell: bar },
  ];
  return (
    <div className={classes.fixed}>
      <DataTable label="Tasks" rows={tasks} rowKey={({ id }) => id} columns={columns} />
    </div>
  );
}
