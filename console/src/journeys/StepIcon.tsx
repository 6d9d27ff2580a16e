import { ThemeIcon } from '@mantine/core';
import { IconBolt } from '@tabler/icons-react';

import type { StepType } from './journey';
import { STEP_TYPES } from './stepTypes';

/** Without a type, the entry's. */
export function StepIcon({ type, size = 24 }: { type?: StepType; size?: number }) {
  const { icon: Icon, color } = type ? STEP_TYPES[type] : { icon: IconBolt, color: 'gray' };
  return (
    <ThemeIcon component="span" variant="light" color={color} size={size}>
      <Icon size={Math.round(size * 0.62)} stroke={1.75} aria-hidden />
    </ThemeIcon>
  );
}
