// Each time that a set was run.
import { Group, Text } from '@mantine/core';
import { IconScale } from '@tabler/icons-react';

import { DataTable } from '../ui/DataTable';
import { formatNumber, formatPercent } from '../ui/format';
import { RowLink } from '../ui/links';
import { RelativeTime } from '../ui/RelativeTime';
import { ShowMore } from '../ui/ShowMore';
import { StateBadge } from '../ui/StateBadge';
import { EmptyState, Loaded } from '../ui/states';
import { useTests } from './queries';
import { sideNames, type Test } from './wording';

export function TestState({ test: { state, passes } }: { test: Test }) {
  return <StateBadge state={state === 'done' ? (passes ? 'passed' : 'failed') : state} />;
}

/** The candidate's pass rate, and whether that is enough. */
export function LastTest({ test }: { test: Test | null | undefined }) {
  if (!test) return <Text c="dimmed">Never run</Text>;
  return (
    <Group gap={8} wrap="nowrap">
      <TestState test={test} />
      {test.state === 'done' && formatPercent(test.sides.at(-1)?.score.rate)}
    </Group>
  );
}

export function Tests({ name }: { name: string }) {
  const query = useTests(name);
  const title = (test: Test) => (
    <RowLink to="/tests/$id" params={{ id: test.id }}>
      {sideNames(test).join(' → ')}
    </RowLink>
  );
  const rates = ({ sides }: Test) => sides.map(({ score }) => formatPercent(score.rate)).join(' → ');
  const cases = ({ cases, is_sample }: Test) => `${is_sample ? 'A sample of ' : ''}${formatNumber(cases)}`;
  return (
    <Loaded query={query}>
      {(tests) =>
        tests.length === 0 ? (
          <EmptyState icon={IconScale} title="It has not been run yet">
            Run it on one version of the agent, or on two versions or models side by side.
          </EmptyState>
        ) : (
          <>
            <DataTable
              label="Tests"
              rows={tests}
              rowKey={({ id }) => id}
              columns={[
                { header: 'Tested', cell: title },
                { header: 'Result', cell: (test) => <TestState test={test} /> },
                { header: 'Pass rate', align: 'right', cell: rates },
                { header: 'Cases', align: 'right', from: 'sm', cell: cases },
                { header: 'By', from: 'md', cell: ({ author }) => author },
                {
                  header: 'When',
                  align: 'right',
                  from: 'sm',
                  cell: ({ created_at }) => <RelativeTime time={created_at} />,
                },
              ]}
            />
            <ShowMore query={query} />
          </>
        )
      }
    </Loaded>
  );
}
