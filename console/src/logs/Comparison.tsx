import { SimpleGrid, Text } from '@mantine/core';

import { formatDuration, formatMoney, plural } from '../ui/format';
import { TextLink } from '../ui/links';
import { Section } from '../ui/Page';
import { Loaded } from '../ui/states';
import { Answer, Outcome } from './Outcome';
import { hasEnded, type Run, versionLabel } from './outcomes';
import { useRun } from './queries';

function summary({ version, model, duration_ms, usage }: Run): string {
  const tokens = usage.input_tokens + usage.output_tokens;
  const parts = [
    versionLabel(version),
    model,
    duration_ms && formatDuration(duration_ms),
    tokens && plural(tokens, 'token'),
    usage.cost && formatMoney(usage.cost),
  ];
  return parts.filter(Boolean).join(' · ');
}

/** A run beside its replay. */
export function Comparison({ original, replayId }: { original: Run; replayId: string }) {
  const query = useRun(replayId);
  const isSame = (replay: Run) => JSON.stringify(replay.output) === JSON.stringify(original.output);
  return (
    <SimpleGrid cols={{ base: 1, sm: 2 }}>
      <Section title="Original" description={summary(original)} actions={<Outcome run={original} />}>
        <Answer run={original} />
      </Section>
      <Loaded query={query}>
        {(replay) => (
          <Section title="Replay" description={summary(replay)} actions={<Outcome run={replay} />}>
            <Answer run={replay} />
            {hasEnded(replay) && (
              <Text size="xs" c="dimmed">
                {isSame(replay) ? 'The output is the same.' : 'The output is different.'}{' '}
                <TextLink to="/logs/$id" params={{ id: replay.id }} size="xs">
                  Open run {replay.id}
                </TextLink>
              </Text>
            )}
          </Section>
        )}
      </Loaded>
    </SimpleGrid>
  );
}
