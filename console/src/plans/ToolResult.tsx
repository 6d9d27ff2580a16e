// What a tool gave back, with the sources that a knowledge search found.
import { Group, Stack, Text } from '@mantine/core';
import { IconBooks } from '@tabler/icons-react';

import { Folded } from '../agents/preview/Prompt';
import { TextLink } from '../ui/links';
import { TextView } from '../ui/values';
import { type Citation, citationsIn } from './calls';
import classes from './plans.module.css';

export function Citations({ citations }: { citations: Citation[] }) {
  return (
    <Stack gap={4} role="group" aria-label="Sources">
      {citations.map(({ source, id, title, score }) => (
        <Group key={`${source}/${id}`} gap={6} wrap="nowrap" align="flex-start" className={classes.citation}>
          <IconBooks size={15} stroke={1.75} aria-hidden />
          <div>
            <TextLink to="/knowledge/$name" params={{ name: source }} search={{ q: title }}>
              {title || id}
            </TextLink>{' '}
            <Text span size="xs" c="dimmed">
              in {source}, score {score.toFixed(2)}
            </Text>
          </div>
        </Group>
      ))}
    </Stack>
  );
}

/** The text is shown exactly as the model got it. */
export function ToolResult({ tool, result }: { tool: string; result: string }) {
  const citations = citationsIn(result);
  const text = <TextView label={`Result of ${tool}`} text={result} maxHeight={260} mono />;
  if (citations.length === 0) return text;
  return (
    <Stack gap={6}>
      <Citations citations={citations} />
      <Folded summary="As the model got it">{text}</Folded>
    </Stack>
  );
}
