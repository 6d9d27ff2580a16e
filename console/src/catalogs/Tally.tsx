// How many rows go which way, and for how much: what is shown before anything is changed or spent.
import { Box, Group, Stack, Text } from '@mantine/core';

import { formatMoney, formatNumber, plural } from '../ui/format';

interface Line {
  label: string;
  count: number;
  color?: string;
  /** Shown even at zero. */
  always?: boolean;
}

export function Tally({ label, lines }: { label: string; lines: Line[] }) {
  return (
    <Stack role="list" aria-label={label} gap={6}>
      {lines
        .filter(({ count, always }) => count > 0 || always)
        .map(({ label, count, color = 'gray' }) => (
          <Group key={label} role="listitem" gap={8} wrap="nowrap">
            <Box w={8} h={8} bdrs={2} bg={`${color}.5`} flex="none" />
            <Text flex={1}>{label}</Text>{' '}
            <Text fw={500} style={{ fontVariantNumeric: 'tabular-nums' }}>
              {formatNumber(count)}
            </Text>
          </Group>
        ))}
    </Stack>
  );
}

/** A model without a price has only credits. */
export function formatPrice({ credits, cost }: { credits: number; cost: number | null }): string {
  return plural(credits, 'credit') + (cost ? ` (about ${formatMoney(cost)})` : '');
}
