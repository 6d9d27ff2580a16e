// A run's timeline: each call to a model or a tool, and what came of it.
import { Group, Text, ThemeIcon } from '@mantine/core';

import { type Plan, type PlannedRun, runIn } from '../plans/calls';
import { formatDateTime, formatDuration } from '../ui/format';
import { entryOf } from './entries';
import classes from './logs.module.css';
import { hasEnded } from './outcomes';
import { SentAt } from './SentView';

/** Given the plan, it is a decision log: prompts are folded away, and child runs are shown in their places. */
export function Timeline({ run, events, plan }: PlannedRun & { plan?: Plan }) {
  if (events.length === 0) {
    return (
      <Text c="dimmed">
        {run.payload_dropped
          ? 'Its attempts are no longer kept.'
          : hasEnded(run)
            ? 'Nothing was sent to a model.'
            : 'Each attempt shows here when it ends.'}
      </Text>
    );
  }
  const isBrief = plan !== undefined || events.some(({ type }) => type === 'began');
  const began = Date.parse((plan?.runs[0]?.run ?? run).created_at);
  const below = (id: string) => {
    const child = runIn(plan, id);
    return (
      child && (
        <div className={classes.child}>
          <Timeline {...child} plan={plan} />
        </div>
      )
    );
  };
  let attempt = 0;
  return (
    <ol className={classes.timeline} data-brief={isBrief || undefined}>
      {events.map((event, index) => {
        if (event.type === 'request') attempt += 1;
        const sent = <SentAt run={run} place={index} />;
        const entry = entryOf(event, { attempt, isBrief, sent, below });
        if (!entry) return null;
        const { icon: Icon, color, title, note, body } = entry;
        const elapsed = Math.max(0, Date.parse(event.at) - began);
        return (
          <li key={index}>
            <ThemeIcon className={classes.bullet} variant="light" color={color} size={23} radius="xl">
              <Icon size={14} aria-hidden />
            </ThemeIcon>
            <Group justify="space-between" wrap="nowrap" align="baseline" mb={body ? 6 : 0}>
              <Text fw={500}>
                {title}{' '}
                <Text span c="dimmed" fw={400} ml={4}>
                  {note}
                </Text>
              </Text>
              <Text size="xs" c="dimmed" flex="none" title={formatDateTime(event.at)}>
                +{formatDuration(elapsed)}
              </Text>
            </Group>
            {body}
          </li>
        );
      })}
    </ol>
  );
}
