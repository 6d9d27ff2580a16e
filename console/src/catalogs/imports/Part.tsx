import { Box, Group, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';

interface PartProps {
  title: string;
  description: string;
  action?: ReactNode;
  children: ReactNode;
}

/** A heading over a table, which has a frame of its own. */
export function Part({ title, description, action, children }: PartProps) {
  return (
    <Stack component="section" aria-label={title} gap={8}>
      <Group gap={8} align="flex-end">
        <Box flex="1 1 240px">
          <Title order={2}>{title}</Title>
          <Text size="xs" c="dimmed">
            {description}
          </Text>
        </Box>
        {action}
      </Group>
      {children}
    </Stack>
  );
}
