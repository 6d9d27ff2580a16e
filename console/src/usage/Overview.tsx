// A report's headline figures and charts.
import { SimpleGrid } from '@mantine/core';

import { formatCompact, formatDuration, formatMoney, formatNumber, formatPercent } from '../ui/format';
import { TextLink } from '../ui/links';
import { Stat } from '../ui/Page';
import { Chart } from './Chart';
import type { Period, Report, Tally } from './periods';
import { byGroup, groupsOf, LATENCY, OUTCOMES, TOKENS } from './series';

/** An axis needs $0.015 as it is, where a total is rounded to the cent. */
const moneyTick = new Intl.NumberFormat('en-US', {
  style: 'currency',
  currency: 'USD',
  notation: 'compact',
  maximumSignificantDigits: 3,
});

export function Figures({ total }: { total: Tally }) {
  const { runs, failed, latency_ms: latency, input_tokens, output_tokens, credits, cost } = total;
  const reused = total.outcomes.reused;
  // Rounded down, so that a few failures among many runs never read as 100%.
  const succeeded = Math.floor((1000 * (runs - failed)) / runs) / 1000;
  return (
    <SimpleGrid cols={{ base: 2, sm: 3, lg: 6 }} spacing="sm">
      <Stat label="Runs" value={formatNumber(runs)} hint={reused && `${formatNumber(reused)} reused`} />
      <Stat label="Succeeded" value={formatPercent(succeeded)} hint={`${formatNumber(failed)} failed`} />
      <Stat
        label="Typical time"
        value={formatDuration(latency?.p50)}
        hint={latency && `95% within ${formatDuration(latency.p95)}`}
      />
      <Stat
        label="Tokens"
        value={formatCompact(input_tokens + output_tokens)}
        hint={`${formatCompact(input_tokens)} in, ${formatCompact(output_tokens)} out`}
      />
      <Stat label="Credits" value={formatNumber(credits)} hint={`${formatNumber(credits / runs)} a run`} />
      <Stat label="Cost" value={formatMoney(cost)} hint={cost > 0 && `${formatMoney(cost / runs)} a run`} />
    </SimpleGrid>
  );
}

export function Charts(props: { report: Report; period: Period }) {
  const groups = groupsOf(props.report);
  const counts = { ...props, format: formatNumber, tick: formatCompact };
  const noCalls = 'No model answered in this period.';
  const noCost = (
    <>
      Nothing cost money. Built-in models are free, and others count once they{' '}
      <TextLink to="/settings/models">have a price</TextLink>.
    </>
  );
  return (
    <SimpleGrid cols={{ base: 1, sm: 2, lg: 3 }} spacing="sm">
      <Chart {...counts} title="Runs" series={byGroup(groups, 'runs')} empty="No runs." />
      <Chart {...counts} title="Outcomes" series={OUTCOMES} empty="No runs." />
      <Chart
        {...props}
        title="Time to answer"
        series={LATENCY}
        format={formatDuration}
        lines
        empty={noCalls}
      />
      <Chart {...counts} title="Tokens" series={TOKENS} empty={noCalls} />
      <Chart
        {...counts}
        title="Credits"
        series={byGroup(groups, 'credits')}
        fractions
        empty="No credits were used."
      />
      <Chart
        {...props}
        title="Cost"
        series={byGroup(groups, 'cost')}
        format={formatMoney}
        tick={moneyTick.format}
        fractions
        empty={noCost}
      />
    </SimpleGrid>
  );
}
