import { PasswordInput, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';

import { unlessEmpty } from '../../agents/agent';
import { NumberField } from '../../agents/form/fields';
import formClasses from '../../agents/form/form.module.css';
import type { Body } from '../../definitions/hooks';
import { errorAt } from '../../definitions/problems';
import { Section } from '../../ui/Page';
import { isRecord } from '../../ui/values';
import type { Form } from '../edits';
import { SecretField } from '../SecretField';
import { TypePicker } from '../TypePicker';
import { TYPES } from './types';

type ProviderForm = Form<'provider'>;

const originOf = ({ base_url }: Body<'provider'>) => URL.parse(base_url ?? '')?.origin;

function Address({ body, saved, change, problems }: ProviderForm) {
  const { address, label } = TYPES[body.type];
  const type = (text: string) => {
    const base_url = unlessEmpty(text.trim());
    const stored = saved?.body.api_key;
    if (!saved || !isRecord(stored) || typeof body.api_key === 'string') return change({ base_url });
    // A stored key is sent only to the host that it was saved for, so another host asks for it again.
    const moved = originOf({ ...body, base_url }) !== originOf(saved.body);
    change({ base_url, api_key: moved ? undefined : stored });
  };
  return (
    <TextInput
      label="Address"
      description={address?.help ?? 'Only for a proxy or a regional endpoint.'}
      placeholder={address?.example ?? `${label}’s own`}
      autoComplete="off"
      value={body.base_url ?? ''}
      error={errorAt(problems, 'base_url')}
      onChange={(event) => type(event.currentTarget.value)}
    />
  );
}

function Key({ body, saved, change, problems, readOnly }: ProviderForm) {
  const { label, help } = TYPES[body.type].key;
  const replacing = saved?.body.api_key != null;
  return (
    <SecretField
      label={label}
      value={body.api_key}
      readOnly={readOnly}
      onReplace={() => change({ api_key: undefined })}
    >
      {(typed) => (
        <PasswordInput
          label={label}
          description={
            replacing
              ? 'Enter the key for this address. If you save with none, the provider has no key.'
              : `${help} It is stored encrypted.`
          }
          autoComplete="new-password"
          value={typed}
          error={errorAt(problems, 'api_key')}
          onChange={(event) => change({ api_key: unlessEmpty(event.currentTarget.value.trim()) })}
        />
      )}
    </SecretField>
  );
}

function Version({ body, change, problems }: ProviderForm) {
  const help = TYPES[body.type].versionHelp;
  if (!help && !body.api_version) return null;
  return (
    <TextInput
      label="API version"
      description={help}
      value={body.api_version ?? ''}
      error={errorAt(problems, 'api_version')}
      onChange={(event) => change({ api_version: unlessEmpty(event.currentTarget.value.trim()) })}
    />
  );
}

/** Only what the type cannot do without. The rest is on the provider's page. */
export function NewProviderFields({ nameField, ...form }: ProviderForm & { nameField: ReactNode }) {
  const { body, change } = form;
  return (
    <>
      <TypePicker
        types={TYPES}
        value={body.type}
        onChange={(type) => change({ type, base_url: undefined, api_key: undefined })}
      />
      {nameField}
      {TYPES[body.type].address && <Address {...form} />}
      <Key {...form} />
    </>
  );
}

export function ProviderFields(form: ProviderForm) {
  const { body, change, problems } = form;
  const limit = (key: 'max_concurrency' | 'requests_per_minute' | 'tokens_per_minute') => ({
    allowDecimal: false,
    placeholder: 'Automatic',
    value: body[key],
    error: errorAt(problems, key),
    onChange: (value?: number | null) => change({ [key]: value }),
  });
  return (
    <>
      <Section title="Connection" description={TYPES[body.type].label}>
        <Address {...form} />
        <Key {...form} />
        <Version {...form} />
      </Section>
      <Section
        title="Pace"
        description="Errand finds the provider’s limits by itself. Those that you give hold for each server."
      >
        <div className={formClasses.columns}>
          <NumberField label="Calls at once" {...limit('max_concurrency')} />
          <NumberField label="Requests a minute" {...limit('requests_per_minute')} />
          <NumberField label="Tokens a minute" {...limit('tokens_per_minute')} />
        </div>
      </Section>
    </>
  );
}
