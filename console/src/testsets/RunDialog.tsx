// What to test, against what, and for how much.
import {
  Button,
  Group,
  Modal,
  Paper,
  SegmentedControl,
  Select,
  SimpleGrid,
  Stack,
  Text,
} from '@mantine/core';
import { IconPlayerPlay } from '@tabler/icons-react';
import { useNavigate } from '@tanstack/react-router';
import { useState } from 'react';

import type { Agent } from '../agents/agent';
import { NumberField } from '../agents/form/fields';
import type { Schemas } from '../api/client';
import { useCan } from '../api/session';
import { formatPrice } from '../catalogs/Tally';
import { type Definition, useDefinition } from '../definitions/hooks';
import { ModelPicker } from '../editors/ModelPicker';
import { plural } from '../ui/format';
import { useSearchParams } from '../ui/search';
import { ErrorAlert, Loaded } from '../ui/states';
import { useEstimate, useStartTest, useTestSets } from './queries';

interface Side {
  version: number;
  model?: string;
}

export function estimateText({
  cases,
  runs,
  credits,
  cost,
  has_simulations,
}: Schemas['TestEstimate']): string {
  const more = has_simulations ? ' Longer conversations cost more.' : '';
  return `${plural(cases, 'case')}: at least ${plural(runs, 'run')} and ${formatPrice({ credits, cost })}.${more}`;
}

function SidePicker({
  label,
  agent,
  side,
  onChange,
}: {
  label: string;
  agent: Agent;
  side: Side;
  onChange: (side: Side) => void;
}) {
  const { latest, published } = agent;
  const versions = Array.from({ length: latest }, (_, back) => latest - back).map((version) => ({
    value: String(version),
    label: `Version ${version}${version === published ? ', published' : version === latest ? ', draft' : ''}`,
  }));
  return (
    <Paper withBorder p="sm" role="group" aria-label={label}>
      <Stack gap={8}>
        <Select
          label={label}
          allowDeselect={false}
          data={versions}
          value={String(side.version)}
          onChange={(version) => onChange({ ...side, version: Number(version) })}
        />
        <ModelPicker
          label="Model"
          unset="That version’s own"
          value={side.model ?? ''}
          onChange={(model) => onChange({ ...side, model: model || undefined })}
        />
      </Stack>
    </Paper>
  );
}

function RunForm({ set, agent, onClose }: { set: string; agent: Agent; onClose: () => void }) {
  const { latest, published } = agent;
  const navigate = useNavigate();
  // Until something is chosen, it follows the agent's versions.
  const [comparing = published != null && published !== latest, setComparing] = useState<boolean>();
  const [baseline = { version: published ?? latest }, setBaseline] = useState<Side>();
  const [candidate = { version: latest }, setCandidate] = useState<Side>();
  const [limit, setLimit] = useState<number | null>();
  const plan = { sides: comparing ? [baseline, candidate] : [candidate], limit: limit || undefined };
  const isWhole = plan.sides.every(({ model }) => !model?.endsWith('/'));
  const estimate = useEstimate(set, plan, isWhole);
  const start = useStartTest(set);
  const go = () =>
    start.mutate(plan, { onSuccess: ({ id }) => void navigate({ to: '/tests/$id', params: { id } }) });

  return (
    <Stack gap="md">
      <SegmentedControl
        aria-label="What to run"
        data={['One version', 'Compare two']}
        value={comparing ? 'Compare two' : 'One version'}
        onChange={(picked) => setComparing(picked === 'Compare two')}
      />
      <SimpleGrid cols={{ base: 1, sm: comparing ? 2 : 1 }} spacing="sm">
        {comparing && <SidePicker label="Baseline" agent={agent} side={baseline} onChange={setBaseline} />}
        <SidePicker
          label={comparing ? 'Candidate' : 'Version'}
          agent={agent}
          side={candidate}
          onChange={setCandidate}
        />
      </SimpleGrid>
      <NumberField
        label="Only a sample of this many cases"
        description="A quick look. It does not count towards publishing."
        placeholder="All of them"
        allowDecimal={false}
        value={limit}
        onChange={setLimit}
      />
      <ErrorAlert error={start.error ?? estimate.error} />
      <Group gap={8}>
        <Text flex="1 1 240px" c="dimmed" role="status">
          {isWhole ? estimate.data && estimateText(estimate.data) : 'Name the model.'}
        </Text>
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
        <Button
          disabled={!isWhole || !estimate.data}
          loading={start.isPending || start.isSuccess}
          onClick={go}
        >
          Start the test
        </Button>
      </Group>
    </Stack>
  );
}

function RunDialog({ set, agent, onClose }: { set: string; agent: string; onClose: () => void }) {
  return (
    <Modal opened size={720} title={`Test ${agent}`} onClose={onClose}>
      <Loaded query={useDefinition('agent', agent)}>
        {(definition) => <RunForm set={set} agent={definition} onClose={onClose} />}
      </Loaded>
    </Modal>
  );
}

/** With `?run=1`, its dialog is open. */
export function RunButton({ saved }: { saved: Definition<'test_set'> }) {
  const { name } = saved;
  const [params, setParams] = useSearchParams();
  const cases = useTestSets().data?.find((set) => set.name === name)?.cases;
  if (!useCan('runs:start') || saved.state === 'archived') return null;
  return (
    <>
      <Button
        leftSection={<IconPlayerPlay size={16} />}
        disabled={!cases}
        onClick={() => setParams({ run: '1' })}
      >
        Run…
      </Button>
      {params.run && Boolean(cases) && (
        <RunDialog set={name} agent={saved.body.agent} onClose={() => setParams({ run: null })} />
      )}
    </>
  );
}
