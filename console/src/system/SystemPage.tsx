import { Alert, SimpleGrid, Text } from '@mantine/core';
import { IconAlertTriangle } from '@tabler/icons-react';

import { formatDuration, formatNumber, plural } from '../ui/format';
import { Page, Part, Stat } from '../ui/Page';
import { ErrorAlert, Loaded } from '../ui/states';
import { WithCode } from '../ui/values';
import { type System, useSystem } from './queries';
import { SetAside } from './SetAside';
import { formatCount, NodeTable, ProviderTable, queueLabel, QueueTable } from './tables';

const workers = ({ nodes }: System) => nodes.filter(({ role }) => role === 'all' || role === 'worker');

function Warnings({ system }: { system: System }) {
  const { held } = system.jobs;
  const warnings = [
    workers(system).length === 0 && 'No node works jobs. Start one with `errand serve --role worker`.',
    new Set(system.nodes.map(({ version }) => version)).size > 1 &&
      'The nodes run different versions. Finish the upgrade.',
    held > 0 && `A restored backup holds ${plural(held, 'job')}. Run \`errand db resume\` to let them go on.`,
  ];
  return warnings
    .filter((text) => text !== false)
    .map((text) => (
      <Alert key={text} color="yellow" icon={<IconAlertTriangle size={16} />}>
        <WithCode text={text} />
      </Alert>
    ));
}

function Figures({ system }: { system: System }) {
  const { lines, set_aside, most_counted: most } = system.jobs;
  const due = lines.filter((line) => line.due > 0).sort((a, b) => b.age_ms - a.age_ms);
  const total = due.reduce((sum, line) => sum + line.due, 0);
  const more = due.some((line) => line.due >= most) ? '+' : '';
  return (
    <SimpleGrid cols={{ base: 2, sm: 4 }} spacing="sm">
      <Stat label="Nodes" value={system.nodes.length} hint={`${workers(system).length} can work jobs`} />
      <Stat label="Jobs due" value={formatNumber(total) + more} />
      <Stat
        label="Longest wait"
        value={formatDuration(due[0]?.age_ms)}
        hint={due[0] && `in ${queueLabel(due[0].queue)}`}
      />
      <Stat label="Set aside" value={formatCount(set_aside, most)} />
    </SimpleGrid>
  );
}

const LATELY = (
  <Text size="xs" c="dimmed">
    The last 5 minutes, on all nodes
  </Text>
);

export function SystemPage() {
  const query = useSystem();
  return (
    <Page title="System" description="Who is working, what is waiting, and how providers are answering.">
      <Loaded query={query}>
        {(system) => (
          <>
            <ErrorAlert title="These figures are out of date" error={query.error} />
            <Warnings system={system} />
            <Figures system={system} />
            {system.jobs.set_aside > 0 && (
              <SetAside count={formatCount(system.jobs.set_aside, system.jobs.most_counted)} />
            )}
            <Part title="Providers" end={LATELY}>
              <ProviderTable providers={system.providers} />
            </Part>
            <Part title="Queues">
              <QueueTable jobs={system.jobs} />
            </Part>
            <Part title="Nodes">
              <NodeTable nodes={system.nodes} />
            </Part>
          </>
        )}
      </Loaded>
    </Page>
  );
}
