// Each path of an experiment against its baseline, and the way to ship one.
import { Alert, Badge, Button, Group, Select, Text } from '@mantine/core';
import { IconHourglass, IconTrophy } from '@tabler/icons-react';
import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';

import { api, unwrap } from '../../api/client';
import { refresh } from '../../api/live';
import { confirm } from '../../ui/confirm';
import { type Column, DataTable } from '../../ui/DataTable';
import { formatMoney, formatNumber, formatPercent, plural, sentence } from '../../ui/format';
import { notify } from '../../ui/notify';
import { Section } from '../../ui/Page';
import { useSearchParams } from '../../ui/search';
import { Loaded } from '../../ui/states';
import { formatRevenue } from '../wording';
import { signed, Uplift } from './Uplift';
import { bestOf, nameOf, type Outcome, type Path, verdictOf } from './verdict';

function Pair({ main, under }: { main: string; under?: string | false }) {
  return (
    <>
      <Text>{main}</Text>
      <Text size="xs" c="dimmed" style={{ whiteSpace: 'nowrap' }}>
        {under}
      </Text>
    </>
  );
}

function Spend({ cost, credits }: { cost?: number | null; credits?: number | null }) {
  if (!credits && !cost) return <Text c="dimmed">–</Text>;
  const inCredits = plural(credits ?? 0, 'credit');
  return cost ? <Pair main={formatMoney(cost)} under={inCredits} /> : <Pair main={inCredits} />;
}

function columnsOf({ paths, baseline, winner }: Outcome): Column<Path>[] {
  const uplifts = paths.flatMap(({ uplift }) => uplift ?? []);
  return [
    {
      header: 'Path',
      cell: ({ name, is_control, uplift, cost_per_extra_conversion: extra }) => (
        <>
          <Group gap={6}>
            <Text fw={500}>{is_control ? 'Control group' : name}</Text>
            {name === winner && <Badge color="green">Shipped</Badge>}
          </Group>
          <Text size="xs" c="dimmed" hiddenFrom="xs">
            {uplift && `${signed(uplift.value)} (${signed(uplift.low)} to ${signed(uplift.high)})`}
          </Text>
          <Text size="xs" c="dimmed" hiddenFrom="md">
            {extra != null && `${formatMoney(extra)} per extra conversion`}
          </Text>
        </>
      ),
    },
    {
      header: 'Converted',
      align: 'right',
      cell: ({ rate, converted, people }) => (
        <Pair main={formatPercent(rate)} under={`${formatNumber(converted)} of ${formatNumber(people)}`} />
      ),
    },
    {
      header: 'Uplift, with its 95% interval',
      from: 'xs',
      cell: ({ name, uplift, is_significant }) =>
        uplift && name !== baseline ? (
          <Uplift uplift={uplift} among={uplifts} significant={is_significant} />
        ) : (
          <Text c="dimmed">{name === baseline ? 'Baseline' : 'Too few conversions'}</Text>
        ),
    },
    {
      header: 'Revenue',
      align: 'right',
      from: 'sm',
      cell: ({ revenue, people }) => (
        <Pair
          main={formatRevenue(revenue)}
          under={people > 0 && `${formatRevenue(revenue / people)} a person`}
        />
      ),
    },
    { header: 'Agent cost', align: 'right', from: 'md', cell: Spend },
    {
      header: 'Cost per extra conversion',
      align: 'right',
      from: 'md',
      cell: (path) => (
        <Spend cost={path.cost_per_extra_conversion} credits={path.credits_per_extra_conversion} />
      ),
    },
  ];
}

function useOutcome(name: string, step: string, baseline: string | undefined, enabled = true) {
  const params = { path: { name, step }, query: { baseline } };
  return useQuery({
    queryKey: ['journeys', 'experiment', params],
    queryFn: () => unwrap(api.GET('/journeys/{name}/experiments/{step}', { params })),
    enabled,
    placeholderData: keepPreviousData,
    meta: { topics: ['definitions'] },
  });
}

export function Experiment({ journey, step, canShip }: { journey: string; step: string; canShip: boolean }) {
  const params = { path: { name: journey, step } };
  const [search, setSearch] = useSearchParams();
  const experiment = useOutcome(journey, step, search.step === step ? search.baseline : undefined);
  const best = experiment.data && bestOf(experiment.data);
  const againstBest = useOutcome(journey, step, best?.name, best !== undefined).data;
  const ship = useMutation({
    mutationFn: (path: string) =>
      unwrap(api.POST('/journeys/{name}/experiments/{step}/ship', { params, body: { path } })),
    async onSuccess(_, path) {
      await refresh('definitions');
      notify(`Everyone takes ${path} from now on.`);
    },
  });

  const comparison = experiment.data && (
    <Select
      aria-label="Compare with"
      size="xs"
      w={230}
      allowDeselect={false}
      data={experiment.data.paths.map((path) => ({
        value: path.name,
        label: `Compared with ${nameOf(path)}`,
      }))}
      value={experiment.data.baseline}
      onChange={(name) => setSearch({ step, baseline: name })}
    />
  );

  return (
    <Section title={sentence(step)} actions={comparison}>
      <Loaded query={experiment}>
        {(outcome) => {
          const { text, leader } = verdictOf(outcome, againstBest);
          const good = Boolean(outcome.winner) || leader !== undefined;
          // The winner ships in one click. Any other path is a judgement, and is asked about.
          const choose = async (path: Path) => {
            const body =
              'The figures do not show that it is the best. Everyone who reaches this step will take it.';
            if (path === leader || (await confirm({ title: `Ship ${path.name}?`, body, action: 'Ship' })))
              ship.mutate(path.name);
          };
          const shipping: Column<Path> = {
            header: 'Ship',
            hideHeader: true,
            align: 'right',
            cell: (path) =>
              !path.is_control && (
                <Button
                  size="xs"
                  variant={path === leader ? 'filled' : 'default'}
                  aria-label={`Ship ${path.name}`}
                  disabled={ship.isPending}
                  onClick={() => void choose(path)}
                >
                  Ship
                </Button>
              ),
          };
          return (
            <>
              <Alert
                color={good ? 'green' : 'gray'}
                role="status"
                icon={good ? <IconTrophy size={16} /> : <IconHourglass size={16} />}
              >
                {text}
              </Alert>
              <DataTable
                label={`Paths of ${sentence(step)}`}
                rows={outcome.paths}
                rowKey={({ name }) => name}
                columns={[...columnsOf(outcome), ...(canShip && !outcome.winner ? [shipping] : [])]}
              />
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}
