import { SimpleGrid, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';

import { unlessEmpty } from '../agents/agent';
import { NumberField } from '../agents/form/fields';
import { LanguageSelect, ModeField } from '../conversations/fields';
import { errorAt, problemsAt } from '../definitions/problems';
import { memberPath, type Vocabulary } from '../editors/liquidCompletion';
import { LiquidEditor } from '../editors/LiquidEditor';
import { NameSelect } from '../journeys/forms/fields';
import type { Form } from '../settings/edits';
import { Section } from '../ui/Page';
import { ContextField, Description } from './fields';
import { useFieldsOf, WhenFields } from './When';

type TriggerForm = Form<'trigger'>;

function useValues({ body: { when } }: TriggerForm): Vocabulary['values'] {
  const [owner, source] = when.type === 'event' ? ['event.properties', 'event'] : ['record', 'row'];
  return useFieldsOf(when).map(({ name }) => [memberPath(owner, name), source]);
}

function Work(form: TriggerForm) {
  const { body, change, problems, readOnly } = form;
  const hints = {
    record: 'The agent is given the row too. Type {{ for its columns.',
    event: 'Type {{ for the event’s properties. The person’s attributes work too.',
    schedule: 'With a catalog, the agent is given the row too. Type {{ for its columns.',
  };
  return (
    <>
      <NameSelect
        kind="agent"
        label="Agent"
        placeholder="Choose an agent"
        value={body.agent}
        error={body.agent ? errorAt(problems, 'agent') : problems.length > 0 && 'Choose an agent'}
        onChange={(agent = '') => change({ agent })}
      />
      <LiquidEditor
        label="Objective"
        description={hints[body.when.type]}
        minLines={3}
        value={body.objective}
        values={useValues(form)}
        problems={problemsAt(problems, 'objective')}
        readOnly={readOnly}
        onChange={(objective) => change({ objective })}
      />
      <ModeField value={body.mode ?? 'non_interactive'} onChange={(mode) => change({ mode })} />
    </>
  );
}

function Notify({ body, change, problems }: TriggerForm) {
  return (
    <TextInput
      label="Show results to"
      description="A colleague’s email. Results and questions go to their assistant panel."
      placeholder="Nobody"
      value={body.notify ?? ''}
      error={errorAt(problems, 'notify')}
      onChange={(event) => change({ notify: unlessEmpty(event.currentTarget.value.trim()) })}
    />
  );
}

export function NewTriggerFields({ nameField, ...form }: TriggerForm & { nameField: ReactNode }) {
  return (
    <>
      {nameField}
      <WhenFields {...form} />
      <Work {...form} />
      <Notify {...form} />
    </>
  );
}

export function TriggerFields(form: TriggerForm) {
  const { body, change, problems } = form;
  const limit = (key: 'per_subject' | 'total') => ({
    allowDecimal: false,
    value: body.limits?.[key],
    error: body.limits?.[key] === 0 && errorAt(problems, 'limits'),
    onChange: (most?: number | null) => change({ limits: unlessEmpty({ ...body.limits, [key]: most }) }),
  });
  return (
    <>
      <Section title="When">
        <WhenFields {...form} />
      </Section>
      <Section title="Then">
        <Work {...form} />
        <ContextField
          form={form}
          at={['context']}
          values={useValues(form)}
          value={body.context}
          onChange={(context) => change({ context })}
        />
        <LanguageSelect
          label="Language"
          value={body.language}
          error={errorAt(problems, 'language')}
          onChange={(language) => change({ language })}
        />
      </Section>
      <Section title="Results">
        <Notify {...form} />
        <NameSelect
          kind="channel_identity"
          label="Post them through"
          description="A channel identity, which sends the agent’s messages on to another system."
          placeholder="Nowhere else"
          clearable
          value={body.identity}
          error={errorAt(problems, 'identity')}
          onChange={(identity) => change({ identity })}
        />
      </Section>
      <Section
        title="Guard"
        description="The most firings in 15 minutes. Any more are stopped, and counted above."
      >
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing={8}>
          <NumberField label="For one row or person" placeholder="5" {...limit('per_subject')} />
          <NumberField label="In all" placeholder="10,000" {...limit('total')} />
        </SimpleGrid>
      </Section>
      <Section title="Details">
        <Description value={body.description} onChange={(description) => change({ description })} />
      </Section>
    </>
  );
}
