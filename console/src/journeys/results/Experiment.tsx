// Each path of an experiment against its baseline, and the way to ship one.
import { Alert, Badge, Button, Group, Select, Text } from '@mantine/core';
import { IconHourglass, IconTrophy } from '@tabler/icons-react';
import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../../api/client';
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

type Outcome = Schemas['ExperimentOutcome'];
type Path = Outcome['paths'][number];

const nameOf = (path?: Path) => (path?.is_control ? 'the control group' : path?.name);

/** The path that converts best, if it is clearly above the baseline, or is a baseline clearly above the rest. */
function leaderOf({ paths, baseline }: Outcome): Path | undefined {
  const [best] = [...paths].sort((a, b) => b.rate - a.rate);
  const clear =
    best?.name === baseline
      ? paths.length > 1 && paths.every((path) => path === best || path.is_significant)
      : best?.is_significant;
  return clear ? best : undefined;
}

function verdictOf(outcome: Outcome): string {
  const leader = leaderOf(outcome);
  if (outcome.winner) return `${outcome.winner} is shipped: everyone who reaches this step takes it.`;
  if (!leader) return 'No path is clearly ahead yet. The differences so far could be chance.';
  if (leader.is_control)
    return 'The control group converts best: every path does worse than sending nothing.';
  if (!leader.uplift || leader.name === outcome.baseline)
    return `${leader.name} converts best, and it is unlikely to be chance.`;
  const baseline = nameOf(outcome.paths.find(({ name }) => name === outcome.baseline));
  return `${leader.name} converts best so far. Its ${signed(leader.uplift.value)} against ${baseline} is unlikely to be chance.`;
}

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
      cell: ({ name, is_control }) => (
        <Group gap={6}>
          <Text fw={500}>{is_control ? 'Control group' : name}</Text>
          {name === winner && <Badge color="green">Shipped</Badge>}
        </Group>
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
      header: 'Per extra conversion',
      align: 'right',
      from: 'md',
      cell: (path) => (
        <Spend cost={path.cost_per_extra_conversion} credits={path.credits_per_extra_conversion} />
      ),
    },
  ];
}

export function Experiment({ journey, step, canShip }: { journey: string; step: string; canShip: boolean }) {
  const params = { path: { name: journey, step } };
  const [search, setSearch] = useSearchParams();
  const baseline = search.step === step ? search.baseline : undefined;
  const experiment = useQuery({
    queryKey: ['journeys', 'experiment', journey, step, baseline],
    placeholderData: keepPreviousData,
    meta: { topics: ['definitions'] },
    queryFn: () =>
      unwrap(api.GET('/journeys/{name}/experiments/{step}', { params: { ...params, query: { baseline } } })),
  });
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
          const leader = leaderOf(outcome);
          const good = Boolean(outcome.winner) || (leader !== undefined && !leader.is_control);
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
                {verdictOf(outcome)}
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
