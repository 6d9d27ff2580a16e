import { Group, Text } from '@mantine/core';

export function Logo({ size = 22 }: { size?: number }) {
  return (
    <Group component="span" gap={8} wrap="nowrap">
      <img src="/favicon.svg" alt="" width={size} height={size} />
      <Text span fz={size * 0.72} fw={650} lts="-0.02em">
        Errand
      </Text>
    </Group>
  );
}
