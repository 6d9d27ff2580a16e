// How a run ended: as a badge, and in full.
import { Alert, Group, Loader, Stack, Text } from '@mantine/core';
import { IconAlertCircle } from '@tabler/icons-react';

import { Warnings } from '../agents/preview/Warnings';
import { capitalize } from '../ui/format';
import { TextLink } from '../ui/links';
import { StateBadge } from '../ui/StateBadge';
import { ValueView } from '../ui/values';
import classes from './logs.module.css';
import { hasEnded, REASONS, type Run } from './outcomes';

export function Outcome({ run: { state, reason, reused } }: { run: Run }) {
  const label = state === 'failed' && reason ? REASONS[reason].label : reused ? 'Reused' : undefined;
  return <StateBadge state={state}>{label}</StateBadge>;
}

function Cause({ run: { state, reason, message, agent } }: { run: Run }) {
  if (!reason) return null;
  const { label, meaning, settings } = REASONS[reason];
  const mendAt: string = settings ? `/settings/${settings}` : `/agents/${agent}`;
  const failed = state === 'failed';
  return (
    <Alert
      color={failed ? 'red' : 'yellow'}
      title={failed ? label : `Waiting: ${label.toLowerCase()}`}
      icon={<IconAlertCircle size={16} />}
    >
      <Text>
        {meaning}{' '}
        <TextLink c="inherit" to={mendAt}>
          {settings ? `See ${settings}` : 'Open the agent'}
        </TextLink>
      </Text>
      {message && (
        <Text size="xs" mt={6} className={classes.wrap}>
          {capitalize(message)}
        </Text>
      )}
    </Alert>
  );
}

function Output({ run }: { run: Run }) {
  if (run.state === 'waiting') {
    return (
      <Text>
        It waits for {run.question?.kind === 'approval' ? `approval of ${run.question.tool}` : 'an answer'}.{' '}
        <TextLink to="/plans/$id" params={{ id: run.root ?? run.id }}>
          Respond in its plan
        </TextLink>
      </Text>
    );
  }
  if (!hasEnded(run)) {
    return (
      <Group gap={8} role="status">
        <Loader size="xs" />
        <Text c="dimmed">{run.state === 'queued' ? 'Waiting for its turn…' : 'The agent is working…'}</Text>
      </Group>
    );
  }
  if (run.state !== 'succeeded' && !run.used_fallback) {
    return (
      <Text c="dimmed">
        This run {run.state === 'failed' ? 'failed' : 'was cancelled'}, and has no output.
      </Text>
    );
  }
  if (run.payload_dropped && run.output === null)
    return <Text c="dimmed">Its output is no longer kept.</Text>;
  return (
    <>
      {run.used_fallback && (
        <Text c="dimmed">This is the agent’s fallback, used because the run failed. No model wrote it.</Text>
      )}
      {run.reused_from && (
        <Text c="dimmed">
          This answer was reused, at no cost, from{' '}
          <TextLink to="/logs/$id" params={{ id: run.reused_from }}>
            run {run.reused_from}
          </TextLink>
          , which asked exactly the same.
        </Text>
      )}
      <ValueView label={`Output of run ${run.id}`} value={run.output} />
    </>
  );
}

/** A run's output, with the cause of its failure and its warnings. */
export function Answer({ run }: { run: Run }) {
  return (
    <Stack gap="sm">
      <Cause run={run} />
      <Output run={run} />
      <Warnings warnings={run.warnings} />
    </Stack>
  );
}
