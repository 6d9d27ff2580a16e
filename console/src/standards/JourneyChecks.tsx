// Checks as the journey's editor shows them: in a tab, beside the graph, under a step and before a launch.
import { Alert, Badge, Button, Group, Paper, SimpleGrid, Stack, Text } from '@mantine/core';
import { IconGavel, IconShieldCheck, IconShieldX } from '@tabler/icons-react';

import { Folded } from '../agents/preview/Prompt';
import { useCan } from '../api/session';
import { plural } from '../ui/format';
import { TextLink } from '../ui/links';
import { notify } from '../ui/notify';
import { Section } from '../ui/Page';
import { StateBadge } from '../ui/StateBadge';
import { Loaded } from '../ui/states';
import { Evaluations } from './Evaluations';
import { Findings } from './Findings';
import { type Checks, type Subject, useEvaluate } from './queries';
import { ReportView } from './ReportView';
import { atStep, countsOf, faultsOf, faultsText, type Report, UNJUDGED, worstOf } from './results';
import classes from './standards.module.css';

/** A journey in its editor, with what the checks make of it. */
export interface Checking {
  journey: Subject;
  checks: Checks;
  readOnly: boolean;
}

function RunButton({ journey, main }: { journey: Subject; main: boolean }) {
  const evaluate = useEvaluate(journey);
  if (!useCan('runs:start')) return null;
  const run = async () => {
    const { counts } = await evaluate.mutateAsync();
    notify(`Evaluated: ${faultsText(counts) || 'nothing needs attention'}.`);
  };
  return (
    <Button
      size="xs"
      w="fit-content"
      variant={main ? 'filled' : 'default'}
      leftSection={<IconGavel size={14} />}
      loading={evaluate.isPending}
      // The mutation tells of its own failure.
      onClick={() => void run().catch(() => undefined)}
    >
      Run the standards
    </Button>
  );
}

const waiting = (unjudged: number) =>
  `A model has yet to judge ${plural(unjudged, 'result')} of your own rules. It looks only at what is new or changed, and uses credits.`;

/** The standards that apply, and the way to run them. */
function Applied({ journey, report, readOnly }: { journey: Subject; report: Report; readOnly: boolean }) {
  const { standards, unjudged } = report;
  return (
    <Stack gap={8}>
      {standards.length === 0 && (
        <Text c="dimmed">
          Only the built-in checks apply. Write your team’s own rules as a{' '}
          <TextLink to="/standards">standard</TextLink>.
        </Text>
      )}
      {standards.map(({ name, required }) => (
        <Group key={name} gap={8}>
          <TextLink to="/standards/$name" params={{ name }} fw={500}>
            {name}
          </TextLink>
          <StateBadge state={required ? 'required' : 'advisory'} color={required ? 'accent' : undefined} />
        </Group>
      ))}
      {unjudged > 0 && <Text c="dimmed">{waiting(unjudged)}</Text>}
      {!readOnly && standards.length > 0 && <RunButton journey={journey} main={unjudged > 0} />}
    </Stack>
  );
}

export function ChecksTabLabel({ checks }: Checking) {
  const faults = faultsOf(checks.data);
  return (
    <>
      Checks{' '}
      {faults.length > 0 && (
        <Badge component="span" size="sm" my={-4} color={worstOf(countsOf(faults)).color}>
          {faults.length}
        </Badge>
      )}
    </>
  );
}

export function ChecksTab({ journey, checks, readOnly }: Checking) {
  return (
    <Loaded query={checks}>
      {(report) => (
        <SimpleGrid cols={{ base: 1, md: 2 }} maw={1280} style={{ alignItems: 'start' }}>
          <Section title="As it stands" description="Exact checks run as you type, on unsaved edits too.">
            <ReportView report={report} linkTo={journey.name} waiveIn={readOnly ? undefined : journey} />
          </Section>
          <Stack>
            <Section title="Standards that apply">
              <Applied journey={journey} report={report} readOnly={readOnly} />
            </Section>
            <Section title="Evaluations">
              <Evaluations journey={journey.name} />
            </Section>
          </Stack>
        </SimpleGrid>
      )}
    </Loaded>
  );
}

/** Among the graph's tools. */
export function ChecksButton({ checks, open, onClick }: Checking & { open: boolean; onClick: () => void }) {
  if (!checks.data) return null;
  const counts = countsOf(faultsOf(checks.data));
  const { unjudged } = checks.data;
  const found = faultsText(counts);
  const { color, icon: Icon } = !found && unjudged > 0 ? UNJUDGED : worstOf(counts);
  return (
    <Button
      size="xs"
      variant={open ? 'light' : 'subtle'}
      color={color}
      leftSection={<Icon size={14} />}
      onClick={onClick}
    >
      {found || (unjudged > 0 ? 'Not all judged' : 'Checks pass')}
    </Button>
  );
}

/** Beside the graph. */
export function ChecksPanel({ journey, checks, readOnly }: Checking) {
  return (
    <Loaded query={checks}>
      {(report) => (
        <>
          <Paper withBorder p="sm">
            <Applied journey={journey} report={report} readOnly={readOnly} />
          </Paper>
          <ReportView report={report} linkTo={journey.name} waiveIn={readOnly ? undefined : journey} />
        </>
      )}
    </Loaded>
  );
}

/** Under the form of a step. Nothing while there is nothing to fix. */
export function StepFaults({ journey, checks, readOnly, step }: Checking & { step: string }) {
  const faults = atStep(faultsOf(checks.data), step);
  if (faults.length === 0) return null;
  return (
    <div role="group" aria-label="Checks" tabIndex={0} className={classes.docked}>
      <Findings label="Needs attention" results={faults} waiveIn={readOnly ? undefined : journey} />
    </div>
  );
}

/** Beside a campaign's form. */
export function CampaignChecks({ journey, checks: { data: report }, readOnly }: Checking) {
  if (!report) return null;
  const faults = faultsOf(report);
  return (
    <Section title="Checks" description={faultsText(countsOf(faults)) || 'Nothing needs attention.'}>
      {faults.length > 0 && (
        <Findings label="Needs attention" results={faults} waiveIn={readOnly ? undefined : journey} />
      )}
      {report.unjudged > 0 && (
        <Paper withBorder p="sm">
          <Applied journey={journey} report={report} readOnly={readOnly} />
        </Paper>
      )}
    </Section>
  );
}

interface LaunchChecksProps {
  journey: Subject;
  report: Report;
  /** Closes the dialog, on the way to a step. */
  onLeave: () => void;
}

/** What stands in a launch's way, and what only deserves a look. */
export function LaunchChecks({ journey, report, onLeave }: LaunchChecksProps) {
  const blocking = report.results.filter(({ blocks }) => blocks);
  const advice = faultsOf(report).filter(({ blocks }) => !blocks);
  const failures = advice.filter(({ status }) => status === 'fail');
  const warnings = advice.filter(({ status }) => status === 'warning');
  const names = [...new Set(blocking.map(({ standard }) => standard))].join(' and ');
  const setting = { linkTo: journey.name, onFollow: onLeave };
  const required = report.standards.filter((standard) => standard.required).map(({ name }) => name);
  return (
    <>
      {report.blocks_launch && (
        <>
          <Alert color="red" icon={<IconShieldX size={16} />} title={`Held back by ${names}`}>
            A required standard must be met first. Fix each of these, or waive it with a reason.
          </Alert>
          {blocking.some(({ unjudged }) => unjudged) && (
            <Stack gap={8}>
              <Text>{waiting(report.unjudged)}</Text>
              <RunButton journey={journey} main />
            </Stack>
          )}
          <Findings label="What blocks it" results={blocking} waiveIn={journey} {...setting} />
        </>
      )}
      {!report.blocks_launch && required.length > 0 && (
        <Alert color="green" role="status" icon={<IconShieldCheck size={16} />}>
          It meets {required.join(' and ')}
          {report.counts.ignored > 0 && `, with ${plural(report.counts.ignored, 'finding')} ignored`}.
        </Alert>
      )}
      {failures.length > 0 && (
        <Section
          title={plural(failures.length, 'check fails', 'checks fail')}
          description="Best fixed first, though no required standard insists."
        >
          <Findings label="Failures" results={failures} {...setting} />
        </Section>
      )}
      {warnings.length > 0 && (
        <Folded summary={`${plural(warnings.length, 'warning')}, which you can launch with`}>
          <Findings label="Warnings" results={warnings} {...setting} />
        </Folded>
      )}
    </>
  );
}
