// All that the models of a plan were told and said, once each and in order.
import { Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';

import { Folded } from '../agents/preview/Prompt';
import { type Column, DataTable } from '../ui/DataTable';
import { plural } from '../ui/format';
import { TextView } from '../ui/values';
import { type Plan, type PlanEvent, type PlannedRun, runIn, withCalls } from './calls';
import classes from './plans.module.css';

interface Said {
  from: string;
  text: string;
  /** Shown in place of a text that is folded away. */
  summary?: string;
}

type Message = Said & { agent: string };

function opening(request: Extract<PlanEvent, { type: 'request' }>): Said[] {
  const [instructions, messages] = [request.instructions ?? '', request.messages ?? []];
  const earlier = messages.slice(0, -1).map(({ role, content }) => `${role}: ${content}`);
  const summary = plural(earlier.length, 'message');
  return [
    { from: 'Instructions', text: instructions, summary: 'Show the instructions' },
    ...(earlier.length > 0 ? [{ from: 'Examples and history', text: earlier.join('\n\n'), summary }] : []),
    { from: 'Input', text: messages.at(-1)?.content ?? '' },
  ];
}

function saidIn(event: PlanEvent): Said[] {
  switch (event.type) {
    case 'reply':
      return [{ from: 'Model', text: withCalls(event.text, event.tool_calls) }];
    case 'tool_result':
      return [{ from: `Result of ${event.tool}`, text: event.result }];
    case 'rejected':
      return [{ from: 'Request to mend', text: event.fault }];
    case 'error':
      return [{ from: 'Error', text: event.message }];
    default:
      return [];
  }
}

/** A child run's messages stand together, where it was called. */
function messagesOf(plan: Plan, planned: PlannedRun | undefined): Message[] {
  if (!planned) return [];
  const first = planned.events.find((event) => event.type === 'request');
  return planned.events.flatMap((event) => {
    if (event.type === 'tool_started') return messagesOf(plan, runIn(plan, event.child?.run));
    const said = event === first ? opening(first) : saidIn(event);
    return said.map((one) => ({ ...one, agent: planned.run.agent }));
  });
}

function body({ from, text, summary }: Message): ReactNode {
  const view = <TextView label={from} text={text} maxHeight={180} mono />;
  return summary ? <Folded summary={summary}>{view}</Folded> : view;
}

const COLUMNS: Column<Message & { number: number }>[] = [
  { header: 'No.', width: 52, from: 'xs', cell: ({ number }) => <Text c="dimmed">{number}</Text> },
  {
    header: 'From',
    width: '20%',
    cell: ({ from, agent }) => (
      <Stack gap={0}>
        <Text fw={500}>{from}</Text>
        <Text size="xs" c="dimmed">
          {agent}
        </Text>
      </Stack>
    ),
  },
  { header: 'Message', cell: body },
];

export function Messages({ plan }: { plan: Plan }) {
  const rows = messagesOf(plan, plan.runs[0]).map((message, place) => ({ ...message, number: place + 1 }));
  if (rows.length === 0) return <Text c="dimmed">Nothing has been sent to a model.</Text>;
  return (
    <div className={`${classes.fixed} ${classes.top}`}>
      <DataTable label="Messages" rows={rows} rowKey={({ number }) => number} columns={COLUMNS} />
    </div>
  );
}
