import { Center, Paper, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import type { ReactNode } from 'react';

import { Logo } from '../ui/Logo';

interface DoorwayProps {
  title: string;
  description?: ReactNode;
  footer?: ReactNode;
  children?: ReactNode;
}

/** The layout of the pages that come before a session. */
export function Doorway({ title, description, footer, children }: DoorwayProps) {
  useDocumentTitle(`${title} · Errand`);
  return (
    <Center component="main" mih="100dvh" p="md" pb="12vh" bg="var(--app-subtle)">
      <Stack w="100%" maw={400} gap="lg">
        <Center>
          <Logo size={30} />
        </Center>
        <Paper withBorder radius="lg" p={28} shadow="xs">
          <Stack gap="lg">
            <Stack gap={4}>
              <Title order={1}>{title}</Title>
              {description && <Text c="dimmed">{description}</Text>}
            </Stack>
            {children}
          </Stack>
        </Paper>
        {footer && (
          <Text size="xs" c="dimmed" ta="center" px="md" lh={1.7}>
            {footer}
          </Text>
        )}
      </Stack>
    </Center>
  );
}
