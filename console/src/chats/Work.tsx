// What an agent did between two messages. The customer sees none of it.
import { Badge, Text } from '@mantine/core';

import { Folded } from '../agents/preview/Prompt';
import { useCan } from '../api/session';
import shared from '../conversations/conversations.module.css';
import { errorMessage } from '../ui/format';
import { TextLink } from '../ui/links';
import { ValueView } from '../ui/values';
import classes from './chats.module.css';
import type { Line } from './wording';

function Value({ label, tool, value }: { label: string; tool: string; value: unknown }) {
  return (
    <>
      <Text size="xs" c="dimmed">
        {label}
      </Text>
      <ValueView label={`${label} of ${tool}`} value={value} maxHeight={240} />
    </>
  );
}

/** A transcript keeps only what the model was told, which starts so when the call failed. */
const FAILED = 'Error: ';

function Called({ tool, result }: { tool: string; result: string }) {
  return (
    <>
      Called {tool}{' '}
      {result.startsWith(FAILED) && (
        <Badge component="span" color="red" size="sm">
          Failed
        </Badge>
      )}
    </>
  );
}

export function Work({ line: { calls, detail, run_id } }: { line: Line }) {
  const plan = useCan('runs:read') && run_id && (
    <TextLink to="/plans/$id" params={{ id: run_id }} size="xs">
      Open plan {run_id}
    </TextLink>
  );
  if (calls.length === 0 && !detail) return null;
  return (
    <li>
      <div className={classes.work}>
        {calls.map(({ tool, arguments: given, result }, place) => (
          <Folded key={place} summary={<Called tool={tool} result={result} />}>
            <Value label="Arguments" tool={tool} value={given} />
            <Value label="Result" tool={tool} value={result} />
            {plan}
          </Folded>
        ))}
        {detail && (
          <Folded summary="Why the agent could not answer">
            <Text className={shared.said}>{errorMessage(detail)}</Text>
            {plan}
          </Folded>
        )}
      </div>
    </li>
  );
}
