import { Button, Group, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';

import type { Schemas } from '../api/client';
import { CopyIcon } from '../ui/values';
import { SecretField } from './SecretField';

interface SigningSecretProps {
  /** Who signs with it. */
  description: string;
  value: Schemas['Secret'] | null | undefined;
  error?: ReactNode;
  readOnly: boolean;
  onChange: (secret: string) => void;
}

const newSecret = () => `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;

/** A secret for Standard Webhooks, which can be made here. */
export function SigningSecretField({ description, value, error, readOnly, onChange }: SigningSecretProps) {
  const shared = { label: 'Signing secret', error };
  return (
    <SecretField {...shared} value={value} readOnly={readOnly} onReplace={() => onChange('')}>
      {(typed) => (
        <TextInput
          {...shared}
          description={`${description} Copy it now: once saved, it is never shown again.`}
          placeholder="whsec_…"
          autoComplete="off"
          spellCheck={false}
          value={typed}
          rightSection={typed && <CopyIcon text={typed} label="Copy the secret" />}
          onChange={(event) => onChange(event.currentTarget.value.trim())}
          inputContainer={(input) => (
            <Group gap={8} wrap="nowrap" align="flex-start">
              <div style={{ flex: 1 }}>{input}</div>
              <Button variant="default" mt={5} onClick={() => onChange(newSecret())}>
                Generate
              </Button>
            </Group>
          )}
        />
      )}
    </SecretField>
  );
}
