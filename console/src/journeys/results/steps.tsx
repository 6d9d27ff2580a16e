// What became of each of a journey's messages, and of what it asked agents.
import { Text } from '@mantine/core';

import { type Column, DataTable } from '../../ui/DataTable';
import { formatNumber, sentence } from '../../ui/format';
import { RowLink } from '../../ui/links';
import { Section } from '../../ui/Page';
import type { Step, StepOf } from '../journey';
import type { Figures } from '../queries';

interface StepsProps {
  name: string;
  steps: Step[];
  figures: Figures;
}

function counted(figures: Figures, outcome: string, from?: 'xs' | 'sm'): Column<Step> {
  return {
    header: sentence(outcome),
    align: 'right',
    from,
    cell({ id }) {
      const own = figures.steps[id];
      const count = (outcome === 'waiting' ? own?.waiting : own?.outcomes[outcome]) ?? 0;
      return <Text c={count > 0 ? undefined : 'dimmed'}>{formatNumber(count)}</Text>;
    },
  };
}

/** The log's filters for the runs that a journey had a step's agent make. */
export const runsOf = (journey: string, { agent }: StepOf<'agent'>) => ({
  agent,
  source: `journey:${journey}`,
});

export function Agents({ name, steps, figures }: StepsProps) {
  const asking = steps.filter((step) => step.type === 'agent');
  if (asking.length === 0) return null;
  return (
    <Section title="Agents" description="Open one to see its runs, and why anyone got the fallback.">
      <DataTable<StepOf<'agent'>>
        label="Agents"
        rows={asking}
        rowKey={({ id }) => id}
        columns={[
          {
            header: 'Step',
            cell: (step) => (
              <RowLink to="/logs" search={runsOf(name, step)}>
                {sentence(step.id)}
              </RowLink>
            ),
          },
          { header: 'Agent', from: 'sm', cell: ({ agent }) => <Text c="dimmed">{agent}</Text> },
          counted(figures, 'succeeded'),
          counted(figures, 'waiting', 'xs'),
          counted(figures, 'fallback'),
          counted(figures, 'failed'),
        ]}
      />
    </Section>
  );
}

export function Messages({ name, steps, figures }: StepsProps) {
  const messages = steps.filter((step) => step.type === 'message');
  if (messages.length === 0) return null;
  return (
    <Section title="Messages" description="Open one to see who got it, and why anyone did not.">
      <DataTable<StepOf<'message'>>
        label="Messages"
        rows={messages}
        rowKey={({ id }) => id}
        columns={[
          {
            header: 'Step',
            cell: ({ id }) => (
              <RowLink to="/deliveries" search={{ journey: name, step: id }}>
                {sentence(id)}
              </RowLink>
            ),
          },
          { header: 'Channel', from: 'sm', cell: ({ channel }) => <Text c="dimmed">{channel}</Text> },
          counted(figures, 'sent'),
          counted(figures, 'waiting', 'xs'),
          counted(figures, 'skipped'),
          counted(figures, 'failed'),
          counted(figures, 'unknown', 'sm'),
        ]}
      />
    </Section>
  );
}
