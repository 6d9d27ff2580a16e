// The history of evaluations, of one journey or under one standard.
import { Group, Text, Tooltip } from '@mantine/core';

import type { Schemas } from '../api/client';
import { versionLabel } from '../logs/outcomes';
import { DataTable } from '../ui/DataTable';
import { RowLink } from '../ui/links';
import { RelativeTime } from '../ui/RelativeTime';
import { ShowMore } from '../ui/ShowMore';
import { StateBadge } from '../ui/StateBadge';
import { Loaded } from '../ui/states';
import { useEvaluations } from './queries';
import { faultsText, worstOf } from './results';

type Summary = Schemas['StandardEvaluationSummary'];

export const STALE = 'The journey or a standard has changed since.';

export function Verdict({
  evaluation: { counts, stale },
}: {
  evaluation: Pick<Summary, 'counts' | 'stale'>;
}) {
  return (
    <Group gap={6}>
      <StateBadge state="evaluated" color={worstOf(counts).color}>
        {faultsText(counts) || 'Passed'}
      </StateBadge>
      {stale && (
        <Tooltip label={STALE}>
          <Group>
            <StateBadge state="stale" />
          </Group>
        </Tooltip>
      )}
    </Group>
  );
}

export function Evaluations(of: { journey?: string; standard?: string }) {
  const query = useEvaluations(of);
  const name = ({ id, journey, version }: Summary) => (
    <RowLink to="/evaluations/$id" params={{ id }}>
      {of.journey ? versionLabel(version) : `${journey}, ${versionLabel(version).toLowerCase()}`}
    </RowLink>
  );
  return (
    <Loaded query={query}>
      {(rows) =>
        rows.length === 0 ? (
          <Text c="dimmed">
            None yet. Each time that someone runs the standards on a journey, the results are kept here.
          </Text>
        ) : (
          <>
            <DataTable
              label="Evaluations"
              rows={rows}
              rowKey={({ id }) => id}
              columns={[
                { header: 'Evaluated', cell: name },
                { header: 'Result', cell: (evaluation) => <Verdict evaluation={evaluation} /> },
                { header: 'By', from: 'lg', cell: ({ author }) => author },
                {
                  header: 'When',
                  align: 'right',
                  from: 'xs',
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
