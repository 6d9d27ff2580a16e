// The content of one message.
import { Stack, Text } from '@mantine/core';

import { Folded } from '../agents/preview/Prompt';
import { REASONS } from '../logs/outcomes';
import { errorMessage } from '../ui/format';
import { StateBadge } from '../ui/StateBadge';
import { ValueView } from '../ui/values';
import classes from './conversations.module.css';
import { Asked } from './QuestionCard';
import type { Message } from './wording';

function Content({ message: { kind, text, output, question } }: { message: Message }) {
  if (question) return <Asked question={question} translated={text} />;
  if (kind === 'output' && output != null && typeof output === 'object') {
    return <ValueView label="Output" value={output} />;
  }
  return (
    <Text dir="auto" className={classes.said}>
      {text}
    </Text>
  );
}

export function Said({ message }: { message: Message }) {
  const { reason, detail, original, translation } = message;
  const other = original ?? translation;
  return (
    <Stack gap={6}>
      {reason && <StateBadge state="failed">{REASONS[reason].label}</StateBadge>}
      <Content message={message} />
      {other && (
        <Folded summary={original ? 'Before translation' : 'As translated for the agent'}>
          <Text dir="auto" className={classes.said}>
            {other}
          </Text>
        </Folded>
      )}
      {detail && (
        <Folded summary={reason ? 'Details, for staff' : 'This could not be translated'}>
          <Text className={classes.said}>{errorMessage(detail)}</Text>
        </Folded>
      )}
    </Stack>
  );
}
