// A reply on WhatsApp, once the customer has been silent for a day.
import { Button, Group, Stack, Text, TextInput } from '@mantine/core';
import { type SyntheticEvent, useState } from 'react';

import { AddButton } from '../agents/form/fields';
import { useStored } from '../ui/stored';
import { useReply } from './queries';

export function TemplateForm({ chat }: { chat: string }) {
  const [sid = '', setSid] = useStored<string>('localStorage', 'errand:whatsapp-template');
  const [text, setText] = useState('');
  const [values, setValues] = useState<string[]>([]);
  const reply = useReply(chat);

  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    const given = values.map((value, place) => [String(place + 1), value]).filter(([, value]) => value);
    const body = { text, content_sid: sid.trim(), content_variables: Object.fromEntries(given) };
    reply.mutate(body, { onSuccess: () => setText('') });
  };
  return (
    <Stack component="form" aria-label="Reply with a template" gap={8} onSubmit={submit}>
      <Text size="xs" c="dimmed">
        They last wrote over 24 hours ago, so WhatsApp takes only an approved template until they answer.
      </Text>
      <Group gap={8} grow align="flex-start">
        <TextInput
          label="Template’s content SID"
          placeholder="HX…"
          value={sid}
          onChange={(event) => setSid(event.currentTarget.value)}
        />
        <TextInput
          label="Its words, for the record"
          value={text}
          onChange={(event) => setText(event.currentTarget.value)}
        />
      </Group>
      <Group gap={8} align="flex-end">
        {values.map((value, place) => (
          <TextInput
            key={place}
            label={`Variable ${place + 1}`}
            w={120}
            value={value}
            onChange={(event) => setValues(values.with(place, event.currentTarget.value))}
          />
        ))}
        <AddButton onClick={() => setValues([...values, ''])}>Add a variable</AddButton>
        <Button type="submit" ml="auto" disabled={!sid.trim() || !text.trim()} loading={reply.isPending}>
          Send the template
        </Button>
      </Group>
    </Stack>
  );
}
