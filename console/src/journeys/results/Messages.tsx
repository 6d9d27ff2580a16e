// What became of each of a journey's messages.
import { Text } from '@mantine/core';

import { type Column, DataTable } from '../../ui/DataTable';
import { formatNumber, sentence } from '../../ui/format';
import { RowLink } from '../../ui/links';
import { Section } from '../../ui/Page';
import type { Step, StepOf } from '../journey';
import type { Figures } from '../queries';

type Message = StepOf<'message'>;

export function Messages({ name, steps, figures }: { name: string; steps: Step[]; figures: Figures }) {
  const messages = steps.filter((step) => step.type === 'message');
  if (messages.length === 0) return null;
  const counted = (outcome: string, from?: 'xs' | 'sm'): Column<Message> => ({
    header: sentence(outcome),
    align: 'right',
    from,
    cell({ id }) {
      const own = figures.steps[id];
      const count = (outcome === 'waiting' ? own?.waiting : own?.outcomes[outcome]) ?? 0;
      return <Text c={count > 0 ? undefined : 'dimmed'}>{formatNumber(count)}</Text>;
    },
  });
  return (
    <Section title="Messages" description="Open one to see who got it, and why anyone did not.">
      <DataTable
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
          counted('sent'),
          counted('waiting', 'xs'),
          counted('skipped'),
          counted('failed'),
          counted('unknown', 'sm'),
        ]}
      />
    </Section>
  );
}
