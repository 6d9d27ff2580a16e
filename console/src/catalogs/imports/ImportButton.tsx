// The way in for a file: chosen with this button, or dropped anywhere on its page.
import { Button, FileButton, Stack, Text, ThemeIcon } from '@mantine/core';
import { Dropzone } from '@mantine/dropzone';
import { IconFileImport, IconUpload } from '@tabler/icons-react';
import { useRef, useState } from 'react';

import { notifyError } from '../../ui/notify';
import { type Destination, UploadDialog } from './UploadDialog';

const EXTENSIONS = '.csv,.tsv,.txt,.xlsx,.jsonl,.ndjson';

export function ImportButton(destination: Destination) {
  const [file, setFile] = useState<File | null>(null);
  const forget = useRef<() => void>(null);
  const { into } = destination;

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
      {file && <UploadDialog file={file} {...destination} onClose={close} />}
    </>
  );
}
