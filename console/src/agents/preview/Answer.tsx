import { Alert, Badge, Group, Stack, Text, Title } from '@mantine/core';
import { IconAlertCircle } from '@tabler/icons-react';

import type { Schemas } from '../../api/client';
import { capitalize, formatDuration, formatMoney, formatNumber, plural, sentence } from '../../ui/format';
import { TextLink } from '../../ui/links';
import { ValueView } from '../../ui/values';
import { Warnings } from './Warnings';

interface AnswerProps {
  run: Schemas['Run'];
  /** Whether the draft or the input has changed since. */
  outdated: boolean;
  /** Warnings that are on screen already. */
  known: string[];
}

export function Answer({ run, outdated, known }: AnswerProps) {
  const { id, state, reason, message, output, used_fallback, usage, duration_ms, warnings } = run;
  const figures = [
    formatDuration(duration_ms),
    `${formatNumber(usage.input_tokens)} tokens in, ${formatNumber(usage.output_tokens)} out`,
    usage.cost > 0 ? formatMoney(usage.cost) : plural(usage.credits, 'credit'),
  ];
  return (
    <Stack gap={8} role="group" aria-label="Result">
      <Group gap={8}>
        <Title order={3}>{used_fallback ? 'Fallback answer' : 'Answer'}</Title>
        {outdated && <Badge>From before your last edit</Badge>}
      </Group>
      {state !== 'succeeded' && (
        <Alert color="red" icon={<IconAlertCircle size={16} />} title={sentence(reason ?? state)}>
          {message && capitalize(message)}
        </Alert>
      )}
      {(state === 'succeeded' || used_fallback) && <ValueView label="Answer" value={output} />}
      <Warnings warnings={warnings.filter((warning) => !known.includes(warning))} />
      <Group justify="space-between" gap={8}>
        <Text size="xs" c="dimmed">
          {figures.join(' · ')}
        </Text>
        <TextLink to="/logs/$id" params={{ id }} size="xs">
          Open the run
        </TextLink>
      </Group>
    </Stack>
  );
}
