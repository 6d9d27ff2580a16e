// Test sets as an agent's editor shows them: in its form, and before it is published.
import { Alert, Button, Group, Stack, Switch, Text } from '@mantine/core';
import { IconChecklist, IconCircleCheck, IconPlus } from '@tabler/icons-react';

import type { Form } from '../agents/form/form';
import formClasses from '../agents/form/form.module.css';
import type { Schemas } from '../api/client';
import { useCan } from '../api/session';
import { useDefinition, useSaveDefinition } from '../definitions/hooks';
import { errorMessage, plural } from '../ui/format';
import { ButtonLink, TextLink } from '../ui/links';
import { notify, notifyError } from '../ui/notify';
import { Section } from '../ui/Page';
import { ErrorAlert } from '../ui/states';
import { useEstimate, useStartTest, useTestSets } from './queries';
import { TestProgress } from './report/TestProgress';
import { estimateText } from './RunDialog';
import { LastTest } from './Tests';

function SetRow({ set: { name, cases, last } }: { set: Schemas['TestSetSummary'] }) {
  const saved = useDefinition('test_set', name).data;
  const save = useSaveDefinition('test_set');
  const require = (required: boolean) =>
    saved &&
    save.mutate(
      { name, body: { ...saved.body, required: required || undefined }, after: saved.latest, publish: true },
      {
        onSuccess: () => notify(`${name} is ${required ? 'required from now on' : 'no longer required'}.`),
        onError: (error) => notifyError(error),
      },
    );
  return (
    <Group role="group" aria-label={name} gap="4px 16px" px="sm" py={8}>
      <Group gap={8} flex="1 1 160px">
        <TextLink to="/test-sets/$name" params={{ name }} fw={500}>
          {name}
        </TextLink>
        <Text c="dimmed">{plural(cases, 'case')}</Text>
      </Group>
      <LastTest test={last} />
      <Switch
        label="Required"
        disabled={!saved || save.isPending}
        checked={saved?.body.required ?? false}
        onChange={(event) => require(event.currentTarget.checked)}
      />
    </Group>
  );
}

export function AgentTests({ name, readOnly }: Form) {
  const sets = useTestSets(name).data ?? [];
  const add = !readOnly && (
    <ButtonLink
      to="/test-sets"
      search={{ add: '1', agent: name }}
      size="xs"
      variant="default"
      leftSection={<IconPlus size={14} />}
    >
      Add a test set
    </ButtonLink>
  );
  return (
    <Section
      title="Test sets"
      description="Make one required, and a changed version is published only once it has passed."
      actions={add}
    >
      {sets.length > 0 && (
        <div className={formClasses.rows}>
          {sets.map((set) => (
            <SetRow key={set.name} set={set} />
          ))}
        </div>
      )}
    </Section>
  );
}

interface RequirementProps {
  requirement: Schemas['TestRequirement'];
  version: number;
  published?: number | null;
}

function RunNow({ requirement: { set }, version, published }: RequirementProps) {
  const plan = {
    sides: [...(published != null && published !== version ? [{ version: published }] : []), { version }],
  };
  const estimate = useEstimate(set, plan);
  const start = useStartTest(set);
  return (
    <>
      <Group gap={8}>
        <Button
          size="xs"
          disabled={!estimate.data}
          loading={start.isPending}
          onClick={() => start.mutate(plan)}
        >
          {plan.sides.length > 1 ? `Test it against version ${published}` : 'Test it now'}
        </Button>
        {estimate.data && <Text size="xs">{estimateText(estimate.data)}</Text>}
      </Group>
      <ErrorAlert error={start.error ?? estimate.error} />
    </>
  );
}

export function Requirement(props: RequirementProps) {
  const { set, is_met, message, test } = props.requirement;
  const canRun = useCan('runs:start');
  const last = useTestSets().data?.find(({ name }) => name === set)?.last;
  const running = !is_met && last?.state === 'running';
  const Icon = is_met ? IconCircleCheck : IconChecklist;
  return (
    <Alert
      role="status"
      color={is_met ? 'green' : running ? 'blue' : 'yellow'}
      icon={<Icon size={16} />}
      title={is_met ? `It has passed ${set}` : `It must pass ${set} first`}
    >
      <Stack gap={8}>
        <Text>
          {test ? errorMessage(message) : 'This version has not been tested on the set as it now is'}.{' '}
          {test && (
            <TextLink to="/tests/$id" params={{ id: test.id }} c="inherit">
              See the results
            </TextLink>
          )}
        </Text>
        {running && <TestProgress test={last} />}
        {!is_met && !running && canRun && <RunNow {...props} />}
      </Stack>
    </Alert>
  );
}
