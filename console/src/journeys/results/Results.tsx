// How a journey is doing, and what its experiments show.
import { SimpleGrid } from '@mantine/core';
import { IconChartBar, IconFlask } from '@tabler/icons-react';

import type { Schemas } from '../../api/client';
import { formatMoney, formatNumber, formatPercent, plural } from '../../ui/format';
import { Stat } from '../../ui/Page';
import { EmptyState, Loaded } from '../../ui/states';
import type { Journey } from '../journey';
import { useFigures } from '../queries';
import { formatRevenue, spanText } from '../wording';
import { Experiment } from './Experiment';
import { Agents, Messages } from './steps';

interface ConvertedProps {
  label: string;
  goal?: Schemas['Conversion'];
  count: number;
  of: number;
}

function Converted({ label, goal, count, of }: ConvertedProps) {
  if (!goal) return <Stat label={label} value="–" hint="No conversion is set" />;
  const hint = `${formatNumber(count)} did ${goal.event} in ${spanText(goal.within ?? '7d')}`;
  return <Stat label={label} value={formatPercent(count / of)} hint={hint} />;
}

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
  const [goal, ...otherGoals] = live.conversions ?? [];
  const experiments = live.steps.filter((step) => step.type === 'experiment');
  return (
    <>
      <Loaded query={figures}>
        {({ entered, active, completed, exited, converted, conversions, revenue, cost, credits }) => (
          <SimpleGrid cols={{ base: 2, sm: 3, lg: 6 }} spacing="sm">
            <Stat label="Entered" value={formatNumber(entered)} />
            <Stat label="In it now" value={formatNumber(active)} />
            <Stat
              label="Finished"
              value={formatNumber(completed)}
              hint={`${formatNumber(exited)} left early`}
            />
            <Converted label="Converted" goal={goal} count={converted} of={entered} />
            <Stat label="Revenue" value={goal ? formatRevenue(revenue) : '–'} />
            <Stat
              label="Agent cost"
              value={cost || !credits ? formatMoney(cost) : plural(credits, 'credit')}
              hint={cost > 0 && plural(credits, 'credit')}
            />
            {otherGoals.map((other) => (
              <Converted
                key={other.event}
                label="Also converted"
                goal={other}
                count={conversions[other.event] ?? 0}
                of={entered}
              />
            ))}
          </SimpleGrid>
        )}
      </Loaded>
      {experiments.map(({ id }) => (
        <Experiment key={id} journey={journey.name} step={id} canShip={canShip} />
      ))}
      {figures.data && <Agents name={journey.name} steps={live.steps} figures={figures.data} />}
      {figures.data && <Messages name={journey.name} steps={live.steps} figures={figures.data} />}
      {experiments.length === 0 && (
        <EmptyState icon={IconFlask} color="gray" title="Would they have converted anyway?">
          Add an Experiment step with a control group, and this page shows what each path adds, and what that
          costs.
        </EmptyState>
      )}
    </>
  );
}
