import { Group, Title } from '@mantine/core';
import type { ReactNode } from 'react';

import classes from './editor.module.css';

interface SidePanelProps {
  title: string;
  /** Stands in the title's place. */
  heading?: ReactNode;
  icon?: ReactNode;
  actions?: ReactNode;
  /** What comes and goes while one types, which must not move the fields. */
  footer?: ReactNode;
  children: ReactNode;
}

export function SidePanel({ title, heading, icon, actions, footer, children }: SidePanelProps) {
  return (
    <aside aria-label={title} className={classes.side}>
      <Group gap={8} wrap="nowrap" className={classes.sideHead}>
        {icon}
        {heading ?? (
          <Title order={2} flex={1} lineClamp={1}>
            {title}
          </Title>
        )}
        {actions}
      </Group>
      <div className={classes.sideBody} role="group" aria-label="Details" tabIndex={0}>
        {children}
      </div>
      <div className={classes.sideFoot}>{footer}</div>
    </aside>
  );
}

/** Fields that a reader can see and not change. */
export function Fields({ readOnly, children }: { readOnly: boolean; children: ReactNode }) {
  return (
    <fieldset disabled={readOnly} className={classes.fields}>
      {children}
    </fieldset>
  );
}
