import { Button, Group, Stack, Text, TextInput } from '@mantine/core';
import { useClipboard } from '@mantine/hooks';
import { modals } from '@mantine/modals';
import { IconCheck, IconCopy } from '@tabler/icons-react';
import type { ReactNode } from 'react';

interface ShownOnceProps {
  label: string;
  secret: string;
  /** What to do with it. */
  about: ReactNode;
  children?: ReactNode;
}

/** Shows a link or a key that the server cannot show again. It takes the place of any open dialog. */
export function showOnce(title: string, props: ShownOnceProps) {
  modals.closeAll();
  modals.open({ title, size: 'lg', closeOnClickOutside: false, children: <ShownOnce {...props} /> });
}

function ShownOnce({ label, secret, about, children }: ShownOnceProps) {
  const { copy, copied, error } = useClipboard();
  return (
    <Stack>
      <Text>{about}</Text>
      <Group gap={8} align="flex-start" wrap="nowrap">
        <TextInput
          aria-label={label}
          readOnly
          flex={1}
          value={secret}
          error={error && 'This browser would not copy it. Select the text, and copy it yourself.'}
          styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)' } }}
          onFocus={(event) => event.currentTarget.select()}
        />
        <Button
          autoFocus
          data-autofocus
          w={104}
          leftSection={copied ? <IconCheck size={16} /> : <IconCopy size={16} />}
          onClick={() => copy(secret)}
        >
          {copied ? 'Copied' : 'Copy'}
        </Button>
      </Group>
      {children}
      <Group justify="space-between" wrap="nowrap">
        <Text size="xs" c="dimmed">
          Copy it now. Errand cannot show it again.
        </Text>
        <Button variant="default" onClick={() => modals.closeAll()}>
          Done
        </Button>
      </Group>
    </Stack>
  );
}
