import { Button, Group, Input, Text } from '@mantine/core';
import { IconLock } from '@tabler/icons-react';
import type { ReactNode } from 'react';

import type { Schemas } from '../api/client';
import { isRecord } from '../ui/values';

interface SecretFieldProps {
  label: string;
  value: Schemas['Secret'] | null | undefined;
  error?: ReactNode;
  readOnly: boolean;
  onReplace: () => void;
  /** The field that a new one is typed in. */
  children: (typed: string) => ReactNode;
}

/** The server never gives a secret back, so one that is saved can only be replaced. */
export function SecretField({ label, value, error, readOnly, onReplace, children }: SecretFieldProps) {
  if (!isRecord(value)) return children(value ?? '');
  return (
    <Input.Wrapper label={label} labelElement="div" role="group" aria-label={label} error={error}>
      <Group gap={8} mih={32}>
        <IconLock size={14} aria-hidden />
        <Text flex={1}>
          {'env' in value
            ? `Taken from the variable ${value.env}.`
            : 'Stored encrypted, and never shown again.'}
        </Text>
        {!readOnly && (
          <Button size="xs" variant="default" onClick={onReplace}>
            Replace
          </Button>
        )}
      </Group>
    </Input.Wrapper>
  );
}
