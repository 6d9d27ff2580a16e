import {
  ColorInput,
  PasswordInput,
  Select,
  Switch,
  TagsInput,
  Text,
  Textarea,
  TextInput,
} from '@mantine/core';
import type { ReactNode } from 'react';

import { unlessEmpty } from '../agents/agent';
import { NumberField } from '../agents/form/fields';
import type { Schemas } from '../api/client';
import type { Body } from '../definitions/hooks';
import { errorAt } from '../definitions/problems';
import { NameSelect } from '../journeys/forms/fields';
import type { Form } from '../settings/edits';
import { SecretField } from '../settings/SecretField';
import { TypePicker } from '../settings/TypePicker';
import { Section } from '../ui/Page';
import { useChannels } from './queries';
import { type Field, TYPES } from './types';

type ChannelForm = Form<'channel'>;

/** A stored secret is sent only where it was saved for, so another place asks for it again. */
function secretAfter(body: Body<'channel'>, { saved }: ChannelForm) {
  const { fields } = TYPES[body.type];
  const secret = fields.find(({ input }) => input === 'secret' || input === 'key file')?.key;
  if (!saved || !secret || typeof body[secret] === 'string') return {};
  const moved = fields.some(({ key, locates }) => locates && body[key] !== saved.body[key]);
  return { [secret]: moved ? undefined : saved.body[secret] };
}

function Setting({ field, form }: { field: Field; form: ChannelForm }) {
  const { key, label, help, example, input, choices } = field;
  const value = form.body[key];
  const channels = useChannels().data ?? [];
  const set = (to: unknown) =>
    form.change({ [key]: to, ...(field.locates && secretAfter({ ...form.body, [key]: to }, form)) });
  const type = ({ currentTarget }: { currentTarget: { value: string } }) =>
    set(unlessEmpty(currentTarget.value));
  const shown = { label, description: help, placeholder: example, error: errorAt(form.problems, key) };

  if (choices) {
    const usual = choices[0]?.value;
    return (
      <Select
        {...shown}
        data={choices}
        allowDeselect={false}
        value={(value as string) ?? usual}
        onChange={(picked) => set(picked === usual ? undefined : picked)}
      />
    );
  }
  switch (input) {
    case 'switch':
      return (
        <Switch
          {...shown}
          checked={value !== false}
          onChange={({ currentTarget }) => set(currentTarget.checked ? undefined : false)}
        />
      );
    case 'agent':
      return <NameSelect {...shown} kind="agent" clearable value={value as string} onChange={set} />;
    case 'code channel':
      return (
        <NameSelect
          {...shown}
          kind="channel"
          only={channels
            .filter(({ medium }) => medium === 'email' || medium === 'sms')
            .map(({ name }) => name)}
          clearable
          value={value as string}
          onChange={set}
        />
      );
    case 'list':
      return (
        <TagsInput
          {...shown}
          splitChars={[]}
          value={(value as string[]) ?? []}
          onChange={(all) => set(unlessEmpty(all))}
        />
      );
    case 'paragraph':
      return <Textarea {...shown} autosize value={(value as string) ?? ''} onChange={type} />;
    case 'color':
      return (
        <ColorInput
          {...shown}
          withEyeDropper={false}
          value={(value as string) ?? ''}
          onChange={(color) => set(unlessEmpty(color))}
        />
      );
    case 'number':
      return (
        <NumberField
          {...shown}
          allowDecimal={false}
          thousandSeparator=""
          max={65535}
          value={value as number}
          onChange={set}
        />
      );
    case 'secret':
    case 'key file':
      return (
        <SecretField
          label={label}
          value={value as Schemas['Secret']}
          error={shown.error}
          readOnly={form.readOnly}
          onReplace={() => set(undefined)}
        >
          {(typed) =>
            input === 'secret' ? (
              <PasswordInput {...shown} autoComplete="new-password" value={typed} onChange={type} />
            ) : (
              <Textarea
                {...shown}
                rows={5}
                autoComplete="off"
                spellCheck={false}
                value={typed}
                onChange={type}
              />
            )
          }
        </SecretField>
      );
    default:
      // Space around a pasted value is never meant.
      return (
        <TextInput
          {...shown}
          autoComplete="off"
          value={(value as string) ?? ''}
          onChange={type}
          onBlur={({ currentTarget }) => set(unlessEmpty(currentTarget.value.trim()))}
        />
      );
  }
}

const settings = (fields: Field[], form: ChannelForm) =>
  fields.map((field) => <Setting key={field.key} field={field} form={form} />);

export function NewChannelFields({ nameField, ...form }: ChannelForm & { nameField: ReactNode }) {
  const { about, fields } = TYPES[form.body.type];
  const emptied = Object.fromEntries(fields.map(({ key }) => [key, undefined]));
  return (
    <>
      <TypePicker
        types={TYPES}
        value={form.body.type}
        onChange={(type) => form.change({ ...emptied, type })}
      />
      <Text c="dimmed">{about}</Text>
      {nameField}
      {settings(
        fields.filter(({ later }) => !later),
        form,
      )}
    </>
  );
}

export function ChannelFields(form: ChannelForm) {
  const { label, about, fields } = TYPES[form.body.type];
  return (
    <Section title={label} description={about}>
      {settings(fields, form)}
    </Section>
  );
}
