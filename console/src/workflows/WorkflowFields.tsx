import { SegmentedControl, Switch, Textarea } from '@mantine/core';
import type { ReactNode } from 'react';

import formClasses from '../agents/form/form.module.css';
import { NamesSelect } from '../agents/form/NamesSelect';
import { errorAt } from '../definitions/problems';
import { Section } from '../ui/Page';
import { Attributes } from './Attributes';
import { useChatChannels } from './channels';
import { Steps } from './Steps';
import type { WorkflowForm } from './workflow';

const STATES = [
  { value: 'draft', label: 'Draft' },
  { value: 'active', label: 'Active' },
];

function Purpose({ body, change, problems }: WorkflowForm) {
  return (
    <Textarea
      label="Purpose"
      description="The agent reads each workflow’s purpose, and picks the one that fits what the customer wants."
      placeholder="Tell a customer where their order is."
      autosize
      minRows={2}
      value={body.purpose}
      error={errorAt(problems, 'purpose')}
      onChange={(event) => change({ purpose: event.currentTarget.value })}
    />
  );
}

export function NewWorkflowFields({ nameField, ...form }: WorkflowForm & { nameField: ReactNode }) {
  return (
    <>
      {nameField}
      <Purpose {...form} />
      <Textarea
        label="First step"
        description="You add tools and more steps next. Customers meet none of it until you make it active."
        placeholder="Ask which order they mean, look it up, and say where it is."
        autosize
        minRows={3}
        value={form.body.steps[0]?.instructions ?? ''}
        error={errorAt(form.problems, 'steps')}
        onChange={(event) => form.change({ steps: [{ instructions: event.currentTarget.value }] })}
      />
    </>
  );
}

export function WorkflowFields(form: WorkflowForm) {
  const { body, change, problems, readOnly } = form;
  const channels = useChatChannels()?.map(({ name }) => name) ?? [];
  const names = (key: 'channels' | 'segments') => ({
    readOnly,
    value: body[key],
    error: errorAt(problems, key),
    onChange: (chosen?: string[]) => change({ [key]: chosen }),
  });
  const state = (
    <SegmentedControl
      size="xs"
      aria-label="State"
      data={STATES}
      value={body.state ?? 'active'}
      onChange={(to) => change({ state: to as typeof body.state })}
    />
  );
  return (
    <>
      <Section
        title="When it applies"
        description={
          body.state === 'draft' ? 'Only previews use a draft.' : 'Once saved, it is used with customers.'
        }
        actions={state}
      >
        <Purpose {...form} />
        <div className={formClasses.columns}>
          <NamesSelect
            kind="channel"
            only={channels}
            label="Channels"
            none="All with an agent"
            {...names('channels')}
          />
          <NamesSelect
            kind="segment"
            label="Only for people in all these segments"
            none="Anyone"
            {...names('segments')}
          />
        </div>
        <Switch
          label="Only for verified customers"
          description="Those known by a signed token, a one-time code or their phone number."
          checked={body.verified ?? false}
          onChange={({ currentTarget }) => change({ verified: currentTarget.checked || undefined })}
        />
      </Section>
      <Steps {...form} />
      <Attributes {...form} />
    </>
  );
}
