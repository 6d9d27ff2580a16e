// The list of test sets, and the page of one.
import { Group, MultiSelect, Select, Stack, Switch, TextInput } from '@mantine/core';
import { IconChecklist } from '@tabler/icons-react';

import { unlessEmpty } from '../agents/agent';
import { problemsWithin } from '../agents/form/AnswerInput';
import { NumberField } from '../agents/form/fields';
import { useChannels } from '../channels/queries';
import { useDefinitions } from '../definitions/hooks';
import { errorAt } from '../definitions/problems';
import { ModelPicker } from '../editors/ModelPicker';
import type { Collection } from '../settings/collection';
import { CollectionList } from '../settings/CollectionList';
import type { Form } from '../settings/edits';
import { ItemPage } from '../settings/ItemPage';
import { formatNumber } from '../ui/format';
import { TextLink } from '../ui/links';
import { Section } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { StateBadge } from '../ui/StateBadge';
import { Cases } from './Cases';
import { ExactChecks, Mocks, Statements } from './fields';
import { useAgentBody, useTestSets } from './queries';
import { RunButton } from './RunDialog';
import { LastTest, Tests } from './Tests';

type SetForm = Form<'test_set'>;

function Purpose({ body, change, problems }: SetForm) {
  const agents = useDefinitions('agent').data?.map(({ name }) => name) ?? [];
  return (
    <>
      <Select
        label="Agent"
        placeholder="The one to test"
        searchable
        allowDeselect={false}
        nothingFoundMessage="There is none yet."
        data={[...new Set([...agents, body.agent].filter(Boolean))]}
        value={body.agent || null}
        error={errorAt(problems, 'agent')}
        onChange={(agent) => agent && change({ agent })}
      />
      <TextInput
        label="Description"
        value={body.description ?? ''}
        onChange={(event) => change({ description: unlessEmpty(event.currentTarget.value) })}
      />
    </>
  );
}

function Fields(form: SetForm) {
  const { body, change, problems, readOnly } = form;
  const agent = useAgentBody(body.agent);
  const tools = agent?.tools ?? [];
  const channels =
    useChannels()
      .data?.filter(({ type }) => type === 'web' || type === 'twilio')
      .map(({ name }) => name) ?? [];
  const allowed = body.allow_tools ?? [];
  return (
    <Stack maw={820}>
      <Section title="What it tests">
        <Purpose {...form} />
        <NumberField
          label="Pass rate that it needs"
          maw={200}
          placeholder="100"
          rightSection="%"
          decimalScale={2}
          value={body.pass_rate == null ? undefined : Number((body.pass_rate * 100).toFixed(2))}
          error={errorAt(problems, 'pass_rate')}
          onChange={(percent) =>
            change({ pass_rate: percent == null ? undefined : Number((percent / 100).toFixed(4)) })
          }
        />
        <Switch
          mt={4}
          label="Required"
          description="A changed version of the agent cannot be published until it has passed."
          checked={body.required ?? false}
          onChange={(event) => change({ required: event.currentTarget.checked || undefined })}
        />
      </Section>
      <Section title="Asked of every case" description="Beside what each case expects itself.">
        <ExactChecks
          output={agent?.output}
          value={body.checks}
          problems={problemsWithin(problems, 'checks')}
          onChange={(checks) => change({ checks })}
        />
        <Statements
          label="Rubric"
          noun="statement"
          placeholder="It is polite."
          value={body.rubric}
          error={errorAt(problems, 'rubric')}
          onChange={(rubric) => change({ rubric })}
        />
        <ModelPicker
          label="Judge"
          description="It grades rubrics and outcomes, and plays the customer in simulations."
          unset="The baseline’s model"
          value={body.judge ?? ''}
          error={errorAt(problems, 'judge')}
          onChange={(judge) => change({ judge: unlessEmpty(judge) })}
        />
      </Section>
      <Section title="Simulations">
        <Select
          label="Held on"
          description="On a channel, each is a preview chat, with the agent’s workflows. Nothing is sent."
          placeholder="No channel: in the background"
          clearable
          data={[...new Set([...channels, ...(body.channel ? [body.channel] : [])])]}
          value={body.channel ?? null}
          error={errorAt(problems, 'channel')}
          onChange={(channel) =>
            change(channel ? { channel } : { channel: undefined, draft_workflows: undefined })
          }
        />
        {body.channel && (
          <Switch
            label="Use draft workflows too"
            checked={body.draft_workflows ?? false}
            onChange={(event) => change({ draft_workflows: event.currentTarget.checked || undefined })}
          />
        )}
      </Section>
      <Section title="Tools" description="In a test, a tool that changes something is not really called.">
        <Mocks
          tools={tools}
          value={body.mocks}
          error={errorAt(problems, 'mocks')}
          onChange={(mocks) => change({ mocks })}
        />
        <MultiSelect
          label="Let these act for real"
          description="They will change real data, in every case that calls them."
          placeholder={allowed.length === 0 ? 'None' : undefined}
          readOnly={readOnly}
          data={[...new Set([...tools, ...allowed])]}
          value={allowed}
          error={errorAt(problems, 'allow_tools')}
          onChange={(names) => change({ allow_tools: unlessEmpty(names) })}
        />
      </Section>
    </Stack>
  );
}

function Figure({ name, part }: { name: string; part: 'agent' | 'cases' | 'last' }) {
  const set = useTestSets().data?.find((other) => other.name === name);
  if (!set) return '–';
  if (part === 'cases') return formatNumber(set.cases);
  if (part === 'last') return <LastTest test={set.last} />;
  return (
    <Group gap={8}>
      <TextLink to="/agents/$name" params={{ name: set.agent }}>
        {set.agent}
      </TextLink>
      {set.required && <StateBadge state="required" color="accent" />}
    </Group>
  );
}

const SETS: Collection<'test_set'> = {
  kind: 'test_set',
  noun: 'test set',
  users: 'Tests',
  path: '/test-sets',
  icon: IconChecklist,
  description: 'Know whether a new version of an agent is better than the last, before you publish it.',
  lesson:
    'Collect inputs with their right answers, or scenarios in which a model plays your customer. Then run them on two versions or models, side by side.',
  blank: { agent: '' },
  suggestName: ({ agent }) => agent && `${agent}-tests`,
  exampleName: 'triage-tests',
  fields: [
    'agent',
    'description',
    'pass_rate',
    'checks',
    'rubric',
    'judge',
    'channel',
    'mocks',
    'allow_tools',
  ],
  columns: [
    { header: 'Agent', from: 'xs', cell: ({ name }) => <Figure name={name} part="agent" /> },
    {
      header: 'Cases',
      from: 'sm',
      align: 'right',
      width: 90,
      cell: ({ name }) => <Figure name={name} part="cases" />,
    },
    { header: 'Last test', width: 170, cell: ({ name }) => <Figure name={name} part="last" /> },
  ],
  NewFields: ({ nameField, ...form }) => (
    <>
      <Purpose {...form} />
      {nameField}
    </>
  ),
  Fields,
  Action: RunButton,
  tabs: [
    { value: 'cases', label: 'Cases', Panel: Cases },
    { value: 'tests', label: 'Tests', Panel: Tests },
    { value: 'edit', label: 'Settings' },
  ],
};

/** With `?agent=`, a new one is for that agent. */
export function TestSets() {
  const [{ agent = '' }] = useSearchParams();
  return <CollectionList of={{ ...SETS, blank: { agent } }} />;
}

export const TestSet = () => <ItemPage of={SETS} />;
