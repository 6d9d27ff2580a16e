import { Checkbox, MultiSelect, Text, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';

import { unlessEmpty } from '../../agents/agent';
import { NumberField } from '../../agents/form/fields';
import { definitionQuery, usePublishedNames } from '../../definitions/hooks';
import { errorAt } from '../../definitions/problems';
import { TextLink } from '../../ui/links';
import { Fault, LiquidField, NameSelect, Part, SpanField, ValueField } from './fields';
import type { StepForm } from './form';
import { answerFields } from './known';
import { NamedValues } from './NamedValues';

function Given(form: StepForm<'agent'>) {
  const { value, change, problems } = form;
  const { include } = value;
  const set = (parts: Partial<NonNullable<typeof include>>) =>
    change({ include: unlessEmpty({ ...include, ...parts }) });
  return (
    <>
      <Checkbox
        label="The journey's context"
        description="The entry event's properties, and what earlier steps kept."
        checked={include?.context ?? false}
        onChange={(event) => set({ context: event.currentTarget.checked || undefined })}
      />
      <MultiSelect
        label="Whether they are in these segments"
        searchable
        placeholder={include?.segments?.length ? undefined : 'None'}
        data={usePublishedNames('segment')}
        value={[include?.segments ?? []].flat()}
        error={errorAt(problems, 'include', 'segments')}
        onChange={(segments) => set({ segments: unlessEmpty(segments) })}
      />
      <NumberField
        label="Their latest interactions"
        placeholder="None"
        allowDecimal={false}
        max={100}
        value={include?.interactions}
        error={errorAt(problems, 'include', 'interactions')}
        onChange={(most) => set({ interactions: most ?? undefined })}
      />
      <NameSelect
        kind="brand"
        label="Brand"
        placeholder="The agent's own"
        clearable
        value={value.brand}
        error={errorAt(problems, 'brand')}
        onChange={(brand) => change({ brand })}
      />
    </>
  );
}

export function AgentStep(form: StepForm<'agent'>) {
  const { value, change, problems } = form;
  const exists = usePublishedNames('agent').includes(value.agent);
  const agent = useQuery({ ...definitionQuery('agent', value.agent), enabled: exists }).data?.published_body;
  // An input that the agent requires has its field from the start.
  const required = Object.entries(agent?.inputs ?? {}).filter(([, need]) => need === 'required');
  const lacking = required.filter(([name]) => !(name in { ...value.input, ...value.include }));
  const inputs = { ...value.input, ...Object.fromEntries(lacking.map(([name]) => [name, undefined])) };
  const kept = answerFields(`context.${value.save_as || 'NAME'}`, agent?.output).map(({ name }) => name);
  return (
    <>
      <NameSelect
        kind="agent"
        label="Agent"
        placeholder="Choose one"
        value={value.agent}
        error={errorAt(problems, 'agent')}
        onChange={(name = '') => change({ agent: name })}
      />
      {!value.agent && (
        <Text size="xs" c="dimmed" mt={-6}>
          Only published agents are listed.{' '}
          <TextLink to="/agents/new" size="xs">
            Make a new one
          </TextLink>
          , such as a Copywriter for messages.
        </Text>
      )}
      {agent && (
        <Text size="xs" c="dimmed" mt={-6}>
          {agent.description}{' '}
          <TextLink to="/agents/$name" params={{ name: value.agent }} size="xs">
            Open the agent
          </TextLink>
        </Text>
      )}
      <LiquidField
        form={form}
        at={['instructions']}
        label="Instructions for this step"
        description="Added to the agent's own. Type {{ to put in a value."
        minLines={3}
        value={value.instructions}
        onChange={(text) => change({ instructions: unlessEmpty(text) })}
      />
      <TextInput
        label="Keep the answer as"
        description={`Later steps read it as ${kept.join(', ')}.`}
        value={value.save_as}
        error={errorAt(problems, 'save_as')}
        onChange={(event) => change({ save_as: event.currentTarget.value })}
      />
      <Part title="What the agent sees" hint="It gets these, and nothing else about the person.">
        <NamedValues<unknown>
          adding="Add an input"
          suggestions={Object.keys(agent?.inputs ?? {})}
          values={inputs}
          blank=""
          onChange={(all) => {
            const given = Object.entries(all).filter(([, text]) => text !== undefined);
            change({ input: given.length > 0 ? Object.fromEntries(given) : undefined });
          }}
        >
          {(name, text, set) => (
            <ValueField
              form={form}
              at={['input', name]}
              label={`Value of ${name}`}
              placeholder="{{ ${first_name} }}"
              value={text}
              onChange={set}
            />
          )}
        </NamedValues>
        <Fault>
          {errorAt(
            problems.filter(({ path }) => path.length === 1),
            'input',
          )}
        </Fault>
        <Given {...form} />
      </Part>
      <Part title="If it fails" hint="The person moves on with the agent's fallback, or else with no answer.">
        <SpanField
          label="Wait out a busy provider for at most"
          unit="h"
          placeholder="1"
          value={value.max_wait}
          error={errorAt(problems, 'max_wait')}
          onChange={(span) => change({ max_wait: span })}
        />
      </Part>
    </>
  );
}
