// How chats have ended, in all and for each workflow.
import { Group, SegmentedControl, SimpleGrid, Text, Title } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../api/client';
import { OUTCOMES } from '../chats/wording';
import type { Summary } from '../settings/collection';
import type { Column } from '../ui/DataTable';
import { formatMoney, formatNumber, formatPercent } from '../ui/format';
import { TextLink } from '../ui/links';
import { Stat } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { ErrorAlert } from '../ui/states';

type Figures = Schemas['ChatFigures'];
type Outcome = keyof typeof OUTCOMES;

const PERIODS = ['7', '30', '90'];
const USUAL = '30';
const ENDINGS = Object.keys(OUTCOMES) as Outcome[];

function useFigures() {
  const [params] = useSearchParams();
  const days = PERIODS.find((period) => period === params.days) ?? USUAL;
  const { data, error } = useQuery({
    queryKey: ['conversations', 'figures', days],
    queryFn: ({ signal }) =>
      unwrap(api.GET('/chat_figures', { params: { query: { days: Number(days) } }, signal })),
    placeholderData: keepPreviousData,
  });
  return { days, all: data?.items, error };
}

export function Totals() {
  const [, setParams] = useSearchParams();
  const { days, all, error } = useFigures();
  const sum = (key: Exclude<keyof Figures, 'workflow'>) =>
    all?.reduce((total, one) => total + (one[key] ?? 0), 0);
  const ended = ENDINGS.reduce((total, outcome) => total + (sum(outcome) ?? 0), 0);
  return (
    <>
      <Group justify="space-between">
        <Title order={2}>All chats, in a workflow or not</Title>
        <SegmentedControl
          size="xs"
          aria-label="Period"
          data={PERIODS.map((value) => ({ value, label: `${value} days` }))}
          value={days}
          onChange={(picked) => setParams({ days: picked === USUAL ? null : picked })}
        />
      </Group>
      <ErrorAlert error={error} />
      <SimpleGrid cols={{ base: 2, sm: 5 }} spacing="sm">
        {ENDINGS.map((outcome) => (
          <Stat
            key={outcome}
            label={OUTCOMES[outcome]}
            value={formatNumber(sum(outcome))}
            hint={ended > 0 && `${formatPercent((sum(outcome) ?? 0) / ended)} of those that ended`}
          />
        ))}
        <Stat label="Turns" value={formatNumber(sum('turns'))} />
        <Stat label="Cost" value={formatMoney(sum('cost'))} />
      </SimpleGrid>
    </>
  );
}

function Figure({ workflow, of }: { workflow: string; of: Outcome | 'started' | 'turns' | 'cost' }) {
  const value = useFigures().all?.find((one) => one.workflow === workflow)?.[of];
  const text = of === 'cost' ? formatMoney(value) : formatNumber(value);
  if (!value) return <Text c="dimmed">{text}</Text>;
  if (of !== 'started') return text;
  return (
    <TextLink to="/chats" search={{ workflow }} aria-label={`${text}: the transcripts of ${workflow}`}>
      {text}
    </TextLink>
  );
}

const column = (
  header: string,
  of: Parameters<typeof Figure>[0]['of'],
  from?: 'sm' | 'md',
): Column<Summary> => ({
  header,
  from,
  align: 'right',
  cell: ({ name }) => <Figure workflow={name} of={of} />,
});

export const FIGURES = [
  column('Started', 'started', 'sm'),
  ...ENDINGS.map((outcome) => column(OUTCOMES[outcome], outcome, outcome === 'completed' ? undefined : 'sm')),
  column('Turns', 'turns', 'md'),
  column('Cost', 'cost', 'md'),
];
