// An uplift with its interval, against a line at no change.
import { Group, Text } from '@mantine/core';

import { formatPercent } from '../../ui/format';
import classes from './results.module.css';

export interface Interval {
  value: number;
  low: number;
  high: number;
}

/** From a doubling on, tenths of a percent say nothing. */
export function signed(share: number): string {
  return `${share < 0 ? '−' : '+'}${formatPercent(share >= 1 ? Math.round(share * 100) / 100 : Math.abs(share))}`;
}

interface UpliftProps {
  uplift: Interval;
  /** Those that share its scale. */
  among: Interval[];
  significant: boolean;
}

export function Uplift({ uplift: { value, low, high }, among, significant }: UpliftProps) {
  const least = Math.min(0, ...among.map((other) => other.low));
  const most = Math.max(0, ...among.map((other) => other.high));
  const at = (share: number) => `${4 + (92 * (share - least)) / (most - least || 1)}%`;
  const tone = significant ? (value > 0 ? 'green' : 'red') : 'gray';
  return (
    <Group gap="sm" wrap="nowrap">
      <div className={classes.figures}>
        <Text fw={600} c={significant ? tone : undefined}>
          {signed(value)}
        </Text>
        <Text size="xs" c="dimmed">
          {signed(low)} to {signed(high)}
        </Text>
      </div>
      <svg className={classes.interval} color={`var(--mantine-color-${tone}-5)`} aria-hidden>
        <line x1={at(0)} x2={at(0)} y1="0" y2="100%" className={classes.zero} />
        <line x1={at(low)} x2={at(high)} y1="50%" y2="50%" className={classes.range} />
        <circle cx={at(value)} cy="50%" r="4" fill="currentColor" />
      </svg>
    </Group>
  );
}
