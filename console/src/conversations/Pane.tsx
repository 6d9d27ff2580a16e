import { Group, Paper, Title } from '@mantine/core';
import type { ReactNode } from 'react';

import classes from './conversations.module.css';

interface PaneProps {
  title: string;
  badges?: ReactNode;
  end?: ReactNode;
  children: ReactNode;
}

/** A titled card as high as the page, whose content scrolls by itself. */
export function Pane({ title, badges, end, children }: PaneProps) {
  return (
    <Paper component="section" aria-label={title} withBorder className={classes.pane}>
      <Group justify="space-between" gap={8} className={classes.head}>
        <Group gap={8} miw={0}>
          <Title order={2} className={classes.said}>
            {title}
          </Title>
          {badges}
        </Group>
        <Group gap={8}>{end}</Group>
      </Group>
      {children}
    </Paper>
  );
}
