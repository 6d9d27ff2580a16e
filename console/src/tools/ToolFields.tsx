import { Switch, Text, Textarea } from '@mantine/core';
import type { ReactNode } from 'react';

import { unlessEmpty } from '../agents/agent';
import { errorAt } from '../definitions/problems';
import { TypePicker } from '../settings/TypePicker';
import { Section } from '../ui/Page';
import { ChatFields } from './ChatFields';
import { Arguments, Credential, Line, Named, Names } from './fields';
import { HttpFields } from './HttpFields';
import { RecordFields } from './RecordFields';
import { type ToolForm, type ToolType, TYPES } from './types';

const USUAL_ATTRIBUTES = ['first_name', 'last_name', 'email', 'phone', 'country', 'home_city', 'language'];

function OfType({ form }: { form: ToolForm }) {
  switch (form.body.type) {
    case 'http':
      return <HttpFields form={form} />;
    case 'get_profile':
    case 'update_profile':
      return (
        <Names
          form={form}
          field="attributes"
          label="Attributes"
          description="The only ones that the agent reaches. Type a custom one, then press Enter."
          data={USUAL_ATTRIBUTES}
        />
      );
    case 'log_event':
      return (
        <>
          <Line form={form} field="event" label="Event" placeholder="asked_for_refund" />
          <Arguments form={form} label="Properties" />
        </>
      );
    case 'search_knowledge':
      return <Named form={form} field="source" kind="knowledge_source" label="Knowledge source" />;
    case 'agent':
      return <Named form={form} field="agent" kind="agent" label="Agent" />;
    case 'mcp':
      return (
        <>
          <Line form={form} field="url" label="Address" placeholder="https://crm.example.com/mcp" />
          <Credential form={form} />
          <Line
            form={form}
            field="server"
            label="Or a program"
            description="By its name in the file that the operator gave with --mcp-servers."
          />
          <Names
            form={form}
            field="only"
            label="Only these tools"
            description="All of its tools, unless you name some."
          />
        </>
      );
    default:
      return <RecordFields form={form} />;
  }
}

function Use({ body, change, problems }: ToolForm) {
  return (
    <>
      <Textarea
        label="Description"
        description="The model reads this to decide when to call it."
        autosize
        minRows={2}
        value={body.description ?? ''}
        error={errorAt(problems, 'description')}
        onChange={(event) => change({ description: unlessEmpty(event.currentTarget.value) })}
      />
      <Switch
        label="Supervised"
        description="Each call waits until a colleague approves its arguments."
        checked={body.supervised ?? false}
        onChange={({ currentTarget }) => change({ supervised: currentTarget.checked || undefined })}
      />
    </>
  );
}

export function NewToolFields({ nameField, ...form }: ToolForm & { nameField: ReactNode }) {
  const { description, ...ofType } = form.body;
  const emptied = Object.fromEntries(Object.keys(ofType).map((key) => [key, undefined]));
  const choose = (type: ToolType) => form.change({ ...emptied, ...TYPES[type].start, type, description });
  return (
    <>
      <TypePicker types={TYPES} value={form.body.type} onChange={choose} />
      <Text c="dimmed">{TYPES[form.body.type].about}</Text>
      {nameField}
      <OfType form={form} />
      <Use {...form} />
    </>
  );
}

export function ToolFields(form: ToolForm) {
  const { label, about } = TYPES[form.body.type];
  return (
    <>
      <Section title="For the agent">
        <Use {...form} />
      </Section>
      <Section title={label} description={about}>
        <OfType form={form} />
      </Section>
      <ChatFields {...form} />
    </>
  );
}
