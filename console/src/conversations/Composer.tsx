import { Button, Group, Textarea } from '@mantine/core';
import { type SyntheticEvent, useState } from 'react';

interface ComposerProps {
  label: string;
  sending: boolean;
  /** The text stays if this fails. */
  onSend: (text: string) => Promise<unknown>;
}

/** Enter sends, and Shift-Enter starts a line. */
export function Composer({ label, sending, onSend }: ComposerProps) {
  const [text, setText] = useState('');
  const isReady = text.trim() !== '' && !sending;
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    if (!isReady) return;
    onSend(text).then(
      () => setText((now) => (now === text ? '' : now)),
      () => undefined,
    );
  };
  return (
    <Group component="form" gap={8} align="flex-end" wrap="nowrap" onSubmit={submit}>
      <Textarea
        aria-label={label}
        placeholder={label}
        dir="auto"
        flex={1}
        autosize
        maxRows={6}
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === 'Enter' && !event.shiftKey && !event.nativeEvent.isComposing) submit(event);
        }}
      />
      <Button type="submit" disabled={!text.trim()} loading={sending}>
        Send
      </Button>
    </Group>
  );
}
