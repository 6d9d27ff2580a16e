import { Button, Group, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';

import type { Schemas } from '../api/client';
import { ErrorAlert } from '../ui/states';
import { TestResult } from './TestResult';

interface WebhookTestProps {
  label: string;
  /** Whether the form differs from what a test would use. */
  unsaved: boolean;
  send: () => Promise<Schemas['WebhookTest']>;
}

export function WebhookTest({ label, unsaved, send }: WebhookTestProps) {
  const test = useMutation({ meta: { inlineError: true }, mutationFn: send });
  return (
    <>
      <Group gap={8}>
        <Button variant="default" loading={test.isPending} disabled={unsaved} onClick={() => test.mutate()}>
          {label}
        </Button>
        {unsaved && <Text c="dimmed">Save your changes to test them.</Text>}
      </Group>
      <ErrorAlert error={test.error} />
      {test.data && !unsaved && <TestResult reason={test.data.error} />}
    </>
  );
}
