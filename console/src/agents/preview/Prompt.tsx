import { Group, Stack, Text, Title } from '@mantine/core';
import { type ReactNode, useState } from 'react';

import type { Schemas } from '../../api/client';
import { plural } from '../../ui/format';
import { JsonView, TextView } from '../../ui/values';
import classes from './preview.module.css';

/** Its content is drawn only while it is open. */
export function Folded({ summary, children }: { summary: ReactNode; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <details className={classes.folded} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      <Stack gap={6} mt={6}>
        {open && children}
      </Stack>
    </details>
  );
}

export function Part({ label, text }: { label: string; text: string }) {
  return (
    <div>
      <Text size="xs" c="dimmed" mb={4}>
        {label}
      </Text>
      <TextView label={`${label}, as sent`} text={text} maxHeight={260} mono />
    </div>
  );
}

/** Exactly what the model would be sent. */
export function Prompt({ request, tokens }: { request: Schemas['SentRequest']; tokens: number }) {
  const examples = request.messages.slice(0, -1);
  return (
    <Stack gap={8}>
      <Group justify="space-between" gap="2px 8px">
        <Title order={3}>What the model is sent</Title>
        <Text size="xs" c="dimmed">
          About {plural(tokens, 'token')} to {request.model}
        </Text>
      </Group>
      <Part label="Instructions" text={request.instructions} />
      {examples.length > 0 && (
        <Folded summary={plural(examples.length / 2, 'example')}>
          {examples.map(({ role, content }, index) => (
            <Part key={index} label={role === 'user' ? 'Example input' : 'Example answer'} text={content} />
          ))}
        </Folded>
      )}
      <Part label="Input" text={request.messages.at(-1)?.content ?? ''} />
      {request.schema != null && (
        <Folded summary="The shape of the answer">
          <JsonView label="Schema, as sent" value={request.schema} />
        </Folded>
      )}
    </Stack>
  );
}
