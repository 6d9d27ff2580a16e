import { Button, Group, Text } from '@mantine/core';
import { IconUsers } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';
import { same } from '../definitions/bodies';
import type { Filter } from '../filters/draft';
import { errorMessage, formatNumber, formatPercent, plural } from '../ui/format';
import { type Size, useEstimate } from './queries';

/** An estimate keeps three digits, since the rest are chance. */
export function formatSize({ people, exact }: Size): string {
  return exact ? formatNumber(people) : `About ${formatNumber(Number(people.toPrecision(3)))}`;
}

interface AudienceSizeProps {
  /** Undefined for everyone. */
  where: Filter | undefined;
  /** The filter is half made, so the last figure stays, dimmed. */
  pending?: boolean;
}

/** How many people pass a filter: at once from a sample, and exactly when asked. */
export function AudienceSize({ where, pending = false }: AudienceSizeProps) {
  const estimate = useEstimate(where, !pending);
  const count = useMutation({
    mutationFn: (where: Filter | undefined) => unwrap(api.POST('/audiences/count', { body: { where } })),
  });
  const size = (same(count.variables, where) && count.data) || estimate.data;
  const isCurrent = !pending && !estimate.isPlaceholderData;

  if (estimate.error && !pending) {
    return (
      <Text role="status" size="xs" c="var(--mantine-color-error)">
        {errorMessage(estimate.error)}
      </Text>
    );
  }
  if (!size) return null;
  return (
    <Group
      gap={6}
      role="status"
      aria-label="Audience"
      aria-busy={!isCurrent}
      c={isCurrent ? undefined : 'dimmed'}
    >
      <IconUsers size={15} aria-hidden />
      <Text fw={600}>{formatSize(size)}</Text>{' '}
      <Text c="dimmed">
        {where || pending ? `of ${plural(size.of, 'person', 'people')}` : size.of === 1 ? 'person' : 'people'}
        {size.of > 0 && size.people < size.of && ` (${formatPercent(size.people / size.of)})`}
      </Text>
      {!size.exact && isCurrent && (
        <Button
          size="compact-xs"
          variant="subtle"
          loading={count.isPending}
          onClick={() => count.mutate(where)}
        >
          Count exactly
        </Button>
      )}
    </Group>
  );
}
