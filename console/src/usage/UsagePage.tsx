import { SegmentedControl, Text } from '@mantine/core';
import { IconChartBar } from '@tabler/icons-react';
import { keepPreviousData, useQuery } from '@tanstack/react-query';

import { useDefinitions } from '../definitions/hooks';
import { choices, UrlSelect } from '../logs/UrlSelect';
import { ButtonLink, TextLink } from '../ui/links';
import { Page, Part, Toolbar } from '../ui/Page';
import { matches, useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { FailureTable, GroupTable } from './Breakdown';
import { BudgetTable, useBudgets } from './budgets';
import { Charts, Figures } from './Overview';
import { fittingPeriod, type Grouping, type Period, PERIODS, readUsage, type Report } from './periods';
import { groupsOf } from './series';

/** Redrawing six charts at every change of the log would keep a browser busy during a fill. */
const REDRAW_MS = 5000;

function useReport(period: Period, view: { by: Grouping; agent?: string; model?: string }) {
  return useQuery({
    queryKey: ['usage', period.value, view.by, view.agent, view.model],
    queryFn: async () => ({ report: await readUsage(period, view), period, by: view.by }),
    placeholderData: keepPreviousData,
    refetchInterval: period.step === 'minute' ? REDRAW_MS : 6 * REDRAW_MS,
  });
}

function Filters({ period, by }: { period: Period; by: Grouping }) {
  const [{ agent, model }, setParams] = useSearchParams();
  const agents = useDefinitions('agent', { archived: true }).data?.map(({ name }) => name) ?? [];
  const models = Object.keys(useReport(period, { by: 'model' }).data?.report.summary.groups ?? {});
  const grouping = (
    <SegmentedControl
      size="xs"
      aria-label="Group by"
      value={by}
      onChange={(value) => setParams({ by: value })}
      data={[
        { value: 'agent', label: 'By agent' },
        { value: 'model', label: 'By model' },
      ]}
    />
  );
  return (
    <Toolbar end={grouping}>
      <SegmentedControl
        size="xs"
        aria-label="Period"
        value={period.value}
        onChange={(value) => setParams({ period: value })}
        data={PERIODS.map(({ value, label }) => ({ value, label }))}
      />
      <UrlSelect param="agent" label="Agent" placeholder="All agents" data={choices([...agents, agent])} />
      <UrlSelect param="model" label="Model" placeholder="All models" data={choices([...models, model])} />
    </Toolbar>
  );
}

function Results({ report, period, by }: { report: Report; period: Period; by: Grouping }) {
  const [{ agent, model, q }, setParams] = useSearchParams();
  const { total, start } = report.summary;
  if (total.runs === 0 && (agent || model)) {
    return <NoMatch what="runs in this period" onClear={() => setParams({ agent: null, model: null })} />;
  }
  if (total.runs === 0) {
    const agents = (
      <ButtonLink to="/agents" variant="default">
        Go to agents
      </ButtonLink>
    );
    return (
      <EmptyState icon={IconChartBar} title="No runs in this period" action={agents}>
        Once agents run, this page charts how often, how well, how fast and at what cost.
      </EmptyState>
    );
  }
  const logs = { agent, model, from: start };
  const groups = groupsOf(report).filter(({ name }) => matches(q, name));
  return (
    <>
      <Figures total={total} />
      <Charts report={report} period={period} />
      <Part title={`By ${by}`} end={<SearchBox label={`Search ${by}s`} w={200} />}>
        {groups.length > 0 ? (
          <GroupTable by={by} groups={groups} logs={logs} />
        ) : (
          <NoMatch what={`${by}s`} onClear={() => setParams({ q: null })} />
        )}
      </Part>
      {total.failed > 0 && (
        <Part title="Why runs failed">
          <FailureTable total={total} logs={logs} />
        </Part>
      )}
    </>
  );
}

function PeriodUsage({ period }: { period: Period }) {
  const [params] = useSearchParams();
  const by = params.by === 'model' ? 'model' : 'agent';
  const query = useReport(period, { by, agent: params.agent, model: params.model });
  return (
    <>
      <Filters period={period} by={by} />
      <Loaded query={query}>{(shown) => <Results {...shown} />}</Loaded>
    </>
  );
}

function Budgets({ agent }: { agent?: string }) {
  return (
    <Part title="Budgets">
      <Loaded query={useBudgets()}>
        {(all) => {
          const budgets = all.filter((standing) => !agent || (standing.agent ?? agent) === agent);
          if (budgets.length > 0) return <BudgetTable budgets={budgets} />;
          return (
            <Text c="dimmed">
              Nothing caps spending yet. <TextLink to="/settings/budgets">A budget</TextLink> stops runs
              before they pass a daily or monthly sum.
            </Text>
          );
        }}
      </Loaded>
    </Part>
  );
}

export function UsagePage() {
  const [params] = useSearchParams();
  const asked = PERIODS.find(({ value }) => value === params.period);
  const fitting = useQuery({
    queryKey: ['usage', 'fitting'],
    queryFn: fittingPeriod,
    enabled: !asked,
    staleTime: Infinity,
    gcTime: 0,
  });
  return (
    <Page title="Usage" description="What your agents did, and what it cost. Days and months are UTC.">
      <Loaded query={{ ...fitting, data: asked ?? fitting.data }}>
        {(period) => <PeriodUsage period={period} />}
      </Loaded>
      <Budgets agent={params.agent} />
    </Page>
  );
}
