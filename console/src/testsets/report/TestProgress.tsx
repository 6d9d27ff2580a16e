import { Group, Progress, Text } from '@mantine/core';

import { formatNumber } from '../../ui/format';
import type { Test } from '../wording';

export function TestProgress({ test: { done, total } }: { test: Test }) {
  return (
    <Group gap="sm" wrap="nowrap">
      <Progress flex={1} aria-label="Progress" value={(100 * done) / Math.max(total, 1)} />
      <Text size="xs">
        {formatNumber(done)} of {formatNumber(total)}
      </Text>
    </Group>
  );
}
