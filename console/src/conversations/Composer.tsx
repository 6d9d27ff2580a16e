import { Button, Group, Textarea } from '@mantine/core';
import type { SyntheticEvent } from 'react';

import { store, useStored } from '../ui/stored';

interface ComposerProps {
  label: string;
  /** The word on its button. */
  action?: string;
  /** With a key, unsent text outlives a change of page. */
  keptAs?: string;
  sending: boolean;
  /** The text stays if this fails. */
  onSend: (text: string) => Promise<unknown>;
}

/** Enter sends, and Shift-Enter starts a line. */
export function Composer({ label, action = 'Send', keptAs, sending, onSend }: ComposerProps) {
  const key = keptAs && `errand:unsent:${keptAs}`;
  const [text = '', setText] = useStored<string>('sessionStorage', key);
  const isReady = text.trim() !== '' && !sending;
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    if (!isReady) return;
    onSend(text).then(
      () => {
        // It may be off the screen by now, and must not bring back what was sent.
        if (key) store('sessionStorage', key, undefined);
        setText((now) => (now === text ? undefined : now));
      },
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
        {action}
      </Button>
    </Group>
  );
}
