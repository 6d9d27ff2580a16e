// How a journey is doing, and what its experiments show.
import { SimpleGrid } from '@mantine/core';
import { IconChartBar, IconFlask } from '@tabler/icons-react';

import { formatMoney, formatNumber, formatPercent, plural } from '../../ui/format';
import { Stat } from '../../ui/Page';
import { EmptyState, Loaded } from '../../ui/states';
import type { Journey } from '../journey';
import { useFigures } from '../queries';
import { formatRevenue, spanText } from '../wording';
import { Experiment } from './Experiment';

export function Results({ journey, canShip }: { journey: Journey; canShip: boolean }) {
  const figures = useFigures(journey);
  const live = journey.published_body;
  if (!live) {
    return (
      <EmptyState icon={IconChartBar} title="No results yet">
        After the launch you will see here who entered, who converted, and which path did best.
      </EmptyState>
    );
  }
  const goal = live.conversions?.[0];
  const experiments = live.steps.filter((step) => step.type === 'experiment');
  return (
    <>
      <Loaded query={figures}>
        {({ entered, active, completed, exited, converted, revenue, cost, credits }) => (
          <SimpleGrid cols={{ base: 2, sm: 3, lg: 6 }} spacing="sm">
            <Stat label="Entered" value={formatNumber(entered)} />
            <Stat label="In it now" value={formatNumber(active)} />
            <Stat
              label="Finished"
              value={formatNumber(completed)}
              hint={`${formatNumber(exited)} left early`}
            />
            <Stat
              label="Converted"
              value={goal ? formatPercent(converted / entered) : '–'}
              hint={
                goal
                  ? `${formatNumber(converted)} did ${goal.event} within ${spanText(goal.within ?? '7d')}`
                  : 'No conversion is set'
              }
            />
            <Stat label="Revenue" value={formatRevenue(revenue)} />
            <Stat
              label="Agent cost"
              value={cost || !credits ? formatMoney(cost) : plural(credits, 'credit')}
              hint={cost > 0 && plural(credits, 'credit')}
            />
          </SimpleGrid>
        )}
      </Loaded>
      {experiments.map(({ id }) => (
        <Experiment key={id} journey={journey.name} step={id} canShip={canShip} />
      ))}
      {experiments.length === 0 && (
        <EmptyState icon={IconFlask} color="gray" title="Would they have converted anyway?">
          Add an Experiment step with a control group, and this page shows what each path adds, and what that
          costs.
        </EmptyState>
      )}
    </>
  );
}
