// The way in for a file: chosen with this button, or dropped anywhere on its page.
import { Button, FileButton, Group, Stack, Text, ThemeIcon } from '@mantine/core';
import { Dropzone } from '@mantine/dropzone';
import { IconFileImport, IconFileSpreadsheet, IconUpload } from '@tabler/icons-react';
import { type ReactNode, useRef, useState } from 'react';

import { formatBytes } from './format';
import { notifyError } from './notify';

const EXTENSIONS = '.csv,.tsv,.txt,.xlsx,.jsonl,.ndjson';

interface FileChooserProps {
  /** Where it goes, if that is settled. */
  into?: string;
  /** The dialog that sends it. */
  children: (file: File, close: () => void) => ReactNode;
}

export function FileChooser({ into, children }: FileChooserProps) {
  const [file, setFile] = useState<File | null>(null);
  const forget = useRef<() => void>(null);

  const close = () => {
    setFile(null);
    forget.current?.();
  };
  const take = ([first, second]: File[]) =>
    second ? notifyError('Drop one file at a time.') : setFile(first ?? null);

  return (
    <>
      <FileButton accept={EXTENSIONS} resetRef={forget} onChange={setFile}>
        {(props) => (
          <Button {...props} variant={into ? 'default' : 'filled'} leftSection={<IconUpload size={16} />}>
            Import a file
          </Button>
        )}
      </FileButton>
      <Dropzone.FullScreen
        active={!file}
        activateOnClick={false}
        activateOnKeyboard={false}
        aria-hidden
        onDrop={take}
      >
        <Stack align="center" justify="center" gap="sm" h="calc(100dvh - 80px)">
          <ThemeIcon variant="light" size={56} radius="lg">
            <IconFileImport size={28} stroke={1.5} />
          </ThemeIcon>
          <Text size="lg" fw={600}>
            Drop the file to import it{into && ` into ${into}`}
          </Text>
          <Text c="dimmed">You will see what it changes before anything does.</Text>
        </Stack>
      </Dropzone.FullScreen>
      {file && children(file, close)}
    </>
  );
}

/** `sent` is in bytes, while it is on its way. */
export function FileLabel({ file, sent }: { file: File; sent?: number }) {
  return (
    <Group gap="sm" wrap="nowrap">
      <ThemeIcon variant="light" size={36} radius="md">
        <IconFileSpreadsheet size={20} stroke={1.75} aria-hidden />
      </ThemeIcon>
      <Stack gap={2} flex={1} miw={0}>
        <Text fw={500} truncate>
          {file.name}
        </Text>
        <Text size="xs" c="dimmed">
          {sent !== undefined && `${formatBytes(sent)} of `}
          {formatBytes(file.size)}
        </Text>
      </Stack>
    </Group>
  );
}
