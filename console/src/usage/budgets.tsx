// Budgets against what is spent.
import { Progress, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../api/client';
import { DataTable } from '../ui/DataTable';
import { capitalize, formatMoney } from '../ui/format';
import { RowLink } from '../ui/links';
import { RelativeTime } from '../ui/RelativeTime';

type Standing = Schemas['BudgetStanding'];

/** From this share of a budget, runs carry a warning. */
const NEARLY = 0.8;

export function useBudgets() {
  return useQuery({
    queryKey: ['runs', 'budgets'],
    meta: { topics: ['definitions'] },
    queryFn: async () => (await unwrap(api.GET('/budgets'))).items,
  });
}

function BudgetMeter({ standing: { agent, period, spent, budget } }: { standing: Standing }) {
  const share = budget > 0 ? Math.min(1, spent / budget) : 1;
  return (
    <Stack gap={4} miw={110} maw={260}>
      <Text size="xs">
        {formatMoney(spent)}{' '}
        <Text span inherit c="dimmed">
          of {formatMoney(budget)}
        </Text>
      </Text>
      <Progress
        size={4}
        aria-label={`${capitalize(period)} budget of ${agent ?? 'the workspace'}`}
        value={100 * share}
        color={share >= 1 ? 'red' : share >= NEARLY ? 'yellow.5' : undefined}
      />
    </Stack>
  );
}

const pageOf = ({ agent }: Standing): string => (agent ? `/agents/${agent}` : '/settings/budgets');

export function BudgetTable({ budgets }: { budgets: Standing[] }) {
  return (
    <DataTable
      label="Budgets"
      rows={budgets}
      rowKey={({ agent, period }) => `${agent ?? ''}/${period}`}
      columns={[
        {
          header: 'For',
          cell: (standing) => (
            <RowLink to={pageOf(standing)}>{standing.agent ?? 'The whole workspace'}</RowLink>
          ),
        },
        { header: 'Period', cell: ({ period }) => capitalize(period) },
        { header: 'Spent', width: '30%', cell: (standing) => <BudgetMeter standing={standing} /> },
        {
          header: 'Resets',
          align: 'right',
          from: 'xs',
          cell: ({ resets_at }) => <RelativeTime time={resets_at} />,
        },
      ]}
    />
  );
}
