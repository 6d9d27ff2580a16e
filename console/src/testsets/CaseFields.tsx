// The form of one case: an input with what should come of it, or a scenario for a model to play.
import {
  Accordion,
  Autocomplete,
  Group,
  Input,
  Select,
  Stack,
  Text,
  Textarea,
  TextInput,
} from '@mantine/core';

import { type AgentBody, unlessEmpty } from '../agents/agent';
import { problemsWithin, YES_NO } from '../agents/form/AnswerInput';
import { AddButton, CellField, NumberField, RemoveButton } from '../agents/form/fields';
import formClasses from '../agents/form/form.module.css';
import { ValuesInput } from '../agents/form/ValuesInput';
import { fieldsOf, readShape } from '../agents/shape';
import type { Problem } from '../api/client';
import { errorAt } from '../definitions/problems';
import { formatValue } from '../ui/format';
import { isRecord } from '../ui/values';
import { ExactChecks, Mocks, Statements } from './fields';
import { type Case, isSimulation } from './wording';

export interface CaseForm {
  agent: AgentBody | undefined;
  value: Case;
  change: (parts: Case) => void;
  /** Their paths start within the case. */
  problems: Problem[];
}

interface WantedProps {
  label: string;
  schema: unknown;
  value: unknown;
  onChange: (value: unknown) => void;
}

/** Unlike an example's answer, it may be left open. */
function Wanted({ label, schema, value, onChange }: WantedProps) {
  const { type, choices } = readShape(schema);
  const field = { label, placeholder: 'Anything' };
  if (type !== 'choice' && type !== 'boolean') {
    const parse = type === 'string' ? unlessEmpty<string> : undefined;
    return <CellField {...field} parse={parse} value={value} onChange={onChange} />;
  }
  return (
    <Select
      {...field}
      clearable
      searchable={choices.length > 8}
      data={type === 'choice' ? [...new Set(choices)] : YES_NO}
      value={formatValue(value) || null}
      onChange={(picked) =>
        onChange(picked === null ? undefined : type === 'choice' ? picked : picked === 'true')
      }
    />
  );
}

export function Expected({ agent, value: { expected }, change, problems }: CaseForm) {
  const fields = fieldsOf(agent?.output);
  const given = isRecord(expected) ? expected : {};
  const error = errorAt(problems, 'expected');
  return (
    <Stack gap={8} role="group" aria-label="It should answer">
      <Text size="xs" c="dimmed" mb={-4}>
        It should answer
      </Text>
      {fields ? (
        Object.entries(fields).map(([name, schema]) => (
          <Wanted
            key={name}
            label={name}
            schema={schema}
            value={given[name]}
            onChange={(wanted) => change({ expected: unlessEmpty({ ...given, [name]: wanted }) })}
          />
        ))
      ) : (
        <Wanted
          label="Exactly"
          schema={agent?.output}
          value={expected}
          onChange={(wanted) => change({ expected: wanted })}
        />
      )}
      {error && <Input.Error>{error}</Input.Error>}
    </Stack>
  );
}

function Question(form: CaseForm) {
  const { agent, value, change, problems } = form;
  const error = errorAt(problems, 'input');
  return (
    <div className={formClasses.columns}>
      <Stack gap={4} role="group" aria-label="Given">
        <Text size="xs" c="dimmed">
          Given
        </Text>
        <ValuesInput
          names={Object.keys(agent?.inputs ?? {})}
          open={!agent?.inputs}
          values={value.input ?? {}}
          onChange={(input) => change({ input: unlessEmpty(input) })}
        />
        {error && <Input.Error>{error}</Input.Error>}
        <TextInput
          mt={4}
          label="About this person"
          description="If these are a real person’s words. The case is erased with them."
          placeholder="An external id, or nobody"
          value={value.about ?? ''}
          error={errorAt(problems, 'about')}
          onChange={(event) => change({ about: unlessEmpty(event.currentTarget.value) })}
        />
      </Stack>
      <Expected {...form} />
    </div>
  );
}

function Scenario({ value, change, problems }: CaseForm) {
  return (
    <>
      <Textarea
        label="Scenario"
        description="What the model that plays the customer is told: who it is, what it wants and what it knows."
        placeholder="You ordered a lamp ten days ago, and it has not come. Your order is A-1042, but say so only if asked."
        autosize
        minRows={3}
        value={value.scenario ?? ''}
        error={errorAt(problems, 'scenario')}
        onChange={(event) => change({ scenario: event.currentTarget.value })}
      />
      <TextInput
        label="First message"
        placeholder="The model writes one"
        value={value.message ?? ''}
        error={errorAt(problems, 'message')}
        onChange={(event) => change({ message: unlessEmpty(event.currentTarget.value) })}
      />
      <div className={formClasses.columns}>
        <TextInput
          label="As this person"
          placeholder="An external id, or nobody"
          value={value.user ?? ''}
          error={errorAt(problems, 'user')}
          onChange={(event) => change({ user: unlessEmpty(event.currentTarget.value) })}
        />
        <NumberField
          label="Most customer messages"
          placeholder="6"
          allowDecimal={false}
          value={value.max_turns}
          error={errorAt(problems, 'max_turns')}
          onChange={(max_turns) => change({ max_turns })}
        />
      </div>
    </>
  );
}

function Calls({ agent, value: { calls = [] }, change, problems }: CaseForm) {
  const tools = agent?.tools ?? [];
  const row = (call: (typeof calls)[number], place: number) => {
    const set = (parts: Partial<typeof call>) => change({ calls: calls.with(place, { ...call, ...parts }) });
    return (
      <Group key={place} role="group" aria-label={`Call ${place + 1}`} gap={6} align="flex-start">
        <Select
          w={140}
          aria-label="Whether it is called"
          data={['Must call', 'Must not call']}
          allowDeselect={false}
          value={call.never ? 'Must not call' : 'Must call'}
          onChange={(picked) => set({ never: picked === 'Must not call' || undefined })}
        />
        <Autocomplete
          w={160}
          aria-label="Tool"
          placeholder="Tool"
          data={tools}
          value={call.tool}
          onChange={(tool) => set({ tool })}
        />
        <CellField
          flex="1 1 160px"
          aria-label="With these arguments"
          placeholder={'Any arguments, or {"order": "A-1"}'}
          value={call.arguments}
          onChange={(given) => set({ arguments: given as typeof call.arguments })}
        />
        <RemoveButton
          what="this call"
          onClick={() => change({ calls: unlessEmpty(calls.toSpliced(place, 1)) })}
        />
      </Group>
    );
  };
  return (
    <Input.Wrapper label="Expected calls" labelElement="div" error={errorAt(problems, 'calls')}>
      <Stack gap={6} mb={6}>
        {calls.map(row)}
        <AddButton onClick={() => change({ calls: [...calls, { tool: tools[0] ?? '' }] })}>
          Add a call
        </AddButton>
      </Stack>
    </Input.Wrapper>
  );
}

export function CaseFields(form: CaseForm) {
  const { agent, value, change, problems } = form;
  const simulated = isSimulation(value);
  const opened = [value.checks && 'checks', (value.calls?.length || value.mocks) && 'tools'];
  return (
    <>
      <div className={formClasses.columns}>
        <TextInput
          label="Name"
          placeholder="Optional"
          data-autofocus
          value={value.name ?? ''}
          error={errorAt(problems, 'name')}
          onChange={(event) => change({ name: unlessEmpty(event.currentTarget.value) })}
        />
        <TextInput
          label="Language"
          placeholder="Such as de, for results by language"
          value={value.language ?? ''}
          error={errorAt(problems, 'language')}
          onChange={(event) => change({ language: unlessEmpty(event.currentTarget.value) })}
        />
      </div>
      {simulated ? <Scenario {...form} /> : <Question {...form} />}
      <Statements
        label={simulated ? 'Expected outcomes' : 'Rubric'}
        noun={simulated ? 'outcome' : 'statement'}
        placeholder={simulated ? 'The agent asks for the order number.' : 'It apologises once, and no more.'}
        value={value.rubric}
        error={errorAt(problems, 'rubric')}
        onChange={(rubric) => change({ rubric })}
      />
      <Accordion
        multiple
        variant="contained"
        order={3}
        defaultValue={opened.filter((part) => typeof part === 'string')}
      >
        <Accordion.Item value="checks">
          <Accordion.Control>
            <Text span fw={500}>
              Exact checks
            </Text>
          </Accordion.Control>
          <Accordion.Panel>
            <ExactChecks
              output={agent?.output}
              value={value.checks}
              problems={problemsWithin(problems, 'checks')}
              onChange={(checks) => change({ checks })}
            />
          </Accordion.Panel>
        </Accordion.Item>
        <Accordion.Item value="tools">
          <Accordion.Control>
            <Text span fw={500}>
              Tools
            </Text>
          </Accordion.Control>
          <Accordion.Panel>
            <Stack gap="sm">
              <Calls {...form} />
              <Mocks
                tools={agent?.tools ?? []}
                value={value.mocks}
                error={errorAt(problems, 'mocks')}
                onChange={(mocks) => change({ mocks })}
              />
            </Stack>
          </Accordion.Panel>
        </Accordion.Item>
      </Accordion>
    </>
  );
}
