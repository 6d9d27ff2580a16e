import { Group, Paper, Title } from '@mantine/core';
import type { ReactNode } from 'react';

import classes from './conversations.module.css';

/** A titled card as high as the page, whose content scrolls by itself. */
export function Pane({ title, end, children }: { title: string; end?: ReactNode; children: ReactNode }) {
  return (
    <Paper component="section" aria-label={title} withBorder className={classes.pane}>
      <Group justify="space-between" gap={8} className={classes.head}>
        <Title order={2}>{title}</Title>
        <Group gap={8}>{end}</Group>
      </Group>
      {children}
    </Paper>
  );
}
