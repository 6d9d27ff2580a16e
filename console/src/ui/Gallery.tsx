// Starting points to choose from, as cards.
import { Group, Text, ThemeIcon, UnstyledButton } from '@mantine/core';
import type { TablerIcon } from '@tabler/icons-react';
import type { ReactNode } from 'react';

import classes from './Gallery.module.css';

export function Cards({ children }: { children: ReactNode }) {
  return <div className={classes.gallery}>{children}</div>;
}

interface StartCardProps {
  icon: TablerIcon;
  title: string;
  description: string;
  /** The card that starts from nothing. */
  blank?: boolean;
  onPick: () => void;
  children?: ReactNode;
}

export function StartCard({ icon: Icon, title, description, blank, onPick, children }: StartCardProps) {
  return (
    <UnstyledButton className={classes.card} data-blank={blank || undefined} onClick={onPick}>
      <Group component="span" gap={10}>
        <ThemeIcon component="span" variant="light" color={blank ? 'gray' : undefined} size={32} radius="md">
          <Icon size={18} stroke={1.75} aria-hidden />
        </ThemeIcon>
        <Text span size="md" fw={600}>
          {title}
        </Text>
      </Group>
      <Text span c="dimmed" flex={1}>
        {description}
      </Text>
      {children}
    </UnstyledButton>
  );
}
