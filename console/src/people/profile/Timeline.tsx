import { Box, Group, Stack, Text, ThemeIcon } from '@mantine/core';
import {
  IconBell,
  IconBellOff,
  IconBolt,
  IconChecks,
  IconClick,
  IconMessage,
  IconSend,
  IconShoppingBag,
  type TablerIcon,
} from '@tabler/icons-react';
import { useInfiniteQuery } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../../api/client';
import { formatValue } from '../../ui/format';
import { Section } from '../../ui/Page';
import { RelativeTime } from '../../ui/RelativeTime';
import { ShowMore } from '../../ui/ShowMore';
import { Loaded } from '../../ui/states';
import { eventLabel, formatAmount, MEDIA } from '../wording';

const LOOKS = new Map<string, [TablerIcon, string]>([
  ['purchase', [IconShoppingBag, 'green']],
  ['message_sent', [IconSend, 'accent']],
  ['message_delivered', [IconChecks, 'accent']],
  ['message_clicked', [IconClick, 'accent']],
  ['message_received', [IconMessage, 'accent']],
  ['subscribed', [IconBell, 'green']],
  ['unsubscribed', [IconBellOff, 'red']],
]);

function details(name: string, properties: Record<string, unknown>): string[] {
  const pairs = (all: object) =>
    Object.entries(all)
      .filter(([, value]) => value !== '')
      .map(([key, value]) => `${key}: ${formatValue(value)}`);
  const { product_id, price, quantity, currency, ...others } = properties;
  if (name === 'purchase' && typeof price === 'number') {
    const each = `${formatAmount(price)} ${formatValue(currency)}`;
    return [
      formatValue(product_id),
      quantity === 1 ? each : `${formatValue(quantity)} × ${each}`,
      ...pairs(others),
    ];
  }
  const medium = Object.entries(MEDIA).find(([medium]) => medium === properties.medium)?.[1];
  if (medium && (name === 'subscribed' || name === 'unsubscribed')) {
    return [medium, properties.group, properties.how].filter(Boolean).map(formatValue);
  }
  return pairs(properties);
}

function Entry({ entry: { name, at, properties } }: { entry: Schemas['Activity'] }) {
  const [Icon, color] = LOOKS.get(name) ?? [IconBolt, 'gray'];
  return (
    <Group role="listitem" gap="sm" wrap="nowrap" align="flex-start">
      <ThemeIcon variant="light" color={color} size={26} radius="xl">
        <Icon size={14} aria-hidden />
      </ThemeIcon>
      <Box flex={1} miw={0} style={{ overflowWrap: 'anywhere' }}>
        <Text fw={500}>{eventLabel(name)}</Text>
        <Text size="xs" c="dimmed" lineClamp={4}>
          {details(name, properties).join(' · ')}
        </Text>
      </Box>
      <Text size="xs" c="dimmed">
        <RelativeTime time={at} />
      </Text>
    </Group>
  );
}

export function Entries({ entries }: { entries: Schemas['Activity'][] }) {
  return (
    <Stack role="list" gap="sm">
      {entries.map((entry, index) => (
        <Entry key={index} entry={entry} />
      ))}
    </Stack>
  );
}

export function Timeline({ id }: { id: string }) {
  const query = useInfiniteQuery({
    queryKey: ['people', 'timeline', id],
    queryFn: ({ pageParam: cursor, signal }) =>
      unwrap(
        api.GET('/profiles/{id}/timeline', {
          params: { path: { id }, query: { cursor, limit: 15 } },
          signal,
        }),
      ),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
  });
  return (
    <Section title="Timeline">
      <Loaded query={query}>
        {({ pages }) => {
          const entries = pages.flatMap((page) => page.items);
          if (entries.length === 0) {
            return <Text c="dimmed">Their events, purchases and messages will show here.</Text>;
          }
          return <Entries entries={entries} />;
        }}
      </Loaded>
      <ShowMore query={query} />
    </Section>
  );
}
