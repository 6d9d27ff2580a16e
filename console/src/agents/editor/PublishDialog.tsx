import { Alert, Button, Group, Modal, Stack, Text, Title } from '@mantine/core';
import { IconAlertCircle } from '@tabler/icons-react';

import { Diff } from '../../definitions/Diff';
import { usePublish } from '../../definitions/hooks';
import { UsedBy } from '../../definitions/UsedBy';
import { Requirement } from '../../testsets/AgentTests';
import { useRequirements } from '../../testsets/queries';
import { notify } from '../../ui/notify';
import { ErrorAlert, ProblemList } from '../../ui/states';
import type { Agent } from '../agent';

function effectOn({ used_by, published, state }: Agent): string {
  if (state === 'paused') return 'The agent stays paused. Once it is resumed, new runs use this version.';
  if (used_by.some(({ kind }) => kind === 'catalog')) {
    return 'New runs use this version at once. Catalog cells keep their values and may be marked outdated; none is filled again until someone asks.';
  }
  if (used_by.length > 0) return 'Everyone who reaches its step in a journey gets this version at once.';
  return published == null
    ? 'Once it is published, you can put it on a catalog or in a journey, or call it through the API.'
    : 'No catalog or journey uses it. Calls through the API get this version at once.';
}

/** `agent` is as it was when the dialog opened, so that what is published is what was shown. */
export function PublishDialog({ agent, onClose }: { agent: Agent; onClose: () => void }) {
  const { name, latest, published, problems } = agent;
  const used_by = agent.used_by.filter(({ kind }) => kind !== 'test_set');
  const publish = usePublish('agent', name);
  const required = useRequirements(name, latest).data ?? [];
  const go = () =>
    publish.mutate(latest, {
      onSuccess() {
        notify(`Version ${latest} is published.`);
        onClose();
      },
    });

  return (
    <Modal
      opened
      onClose={onClose}
      title={`Publish version ${latest}`}
      size={published == null ? 'md' : 'xl'}
    >
      <Stack gap="md">
        {problems.length > 0 && (
          <Alert
            color="red"
            icon={<IconAlertCircle size={16} />}
            title="The draft is saved, but fix this to publish it"
          >
            <ProblemList problems={problems} />
          </Alert>
        )}
        {problems.length === 0 &&
          required.map((requirement) => (
            <Requirement
              key={requirement.set}
              requirement={requirement}
              version={latest}
              published={published}
            />
          ))}
        {published != null && (
          <Stack gap={8}>
            <Title order={3}>What changes from version {published}</Title>
            <Diff kind="agent" name={name} from={published} to={latest} />
          </Stack>
        )}
        <Stack gap={8}>
          {published != null && <Title order={3}>Who is affected</Title>}
          <Text c="dimmed">{effectOn({ ...agent, used_by })}</Text>
          {used_by.length > 0 && <UsedBy keys={used_by} />}
        </Stack>
        <ErrorAlert error={publish.error} />
        <Group justify="flex-end" gap={8}>
          <Button variant="default" onClick={onClose}>
            Keep as a draft
          </Button>
          <Button
            disabled={problems.length > 0 || required.some(({ is_met }) => !is_met)}
            loading={publish.isPending}
            onClick={go}
          >
            Publish
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
