// A simulated conversation, and the tools that were called on the way.
import { Stack, Text } from '@mantine/core';

import { Folded } from '../../agents/preview/Prompt';
import chat from '../../conversations/conversations.module.css';
import { OUTCOMES } from '../../plans/calls';
import { ValueView } from '../../ui/values';
import type { Attempt } from '../wording';

export function Calls({ calls }: { calls: Attempt['calls'] }) {
  return calls.map(({ tool, arguments: given, outcome, result }, place) => (
    <Folded
      key={place}
      summary={`Called ${tool}: ${outcome === 'rehearsed' ? 'mocked' : OUTCOMES[outcome].label.toLowerCase()}`}
    >
      <ValueView label={`Arguments of ${tool}`} value={given} maxHeight={200} />
      <ValueView label={`Result of ${tool}`} value={result} maxHeight={200} />
    </Folded>
  ));
}

export function Transcript({ agent, lines }: { agent: string; lines: Attempt['transcript'] }) {
  return (
    <ol aria-label="Transcript" className={chat.messages}>
      {lines.map(({ role, text, calls }, place) => (
        <li key={place} data-role={role === 'customer' ? 'user' : role}>
          <Text size="xs" c="dimmed" mb={2}>
            {role === 'customer' ? 'Simulated customer' : agent}
          </Text>
          <Stack gap={4} className={chat.bubble}>
            <Calls calls={calls} />
            <Text dir="auto" className={chat.said}>
              {text}
            </Text>
          </Stack>
        </li>
      ))}
    </ol>
  );
}
