import { Stack } from '@mantine/core';

import { Folded, Part } from '../agents/preview/Prompt';
import type { Schemas } from '../api/client';
import { withCalls } from '../plans/calls';
import { Loaded, Loading } from '../ui/states';
import { JsonView } from '../ui/values';
import type { Run } from './outcomes';
import { useRunEvents } from './queries';

const ROLES = {
  user: 'Message to the model',
  assistant: 'Given as the model’s answer',
  tool: 'A tool’s result',
};

const textOf = (message: Schemas['SentRequest']['messages'][number]) =>
  withCalls(message.content, message.role === 'assistant' ? message.tool_calls : []);

/** Exactly what a model was sent. A repair holds the answer that it is to mend, so no message is left out. */
function SentView({ request }: { request: Schemas['SentRequest'] }) {
  return (
    <Stack gap={8}>
      <Part label="Instructions" text={request.instructions} />
      {request.messages.map((message, index) => (
        <Part key={index} label={ROLES[message.role]} text={textOf(message)} />
      ))}
      {request.tools != null && request.tools.length > 0 && (
        <Folded summary="The tools that it was offered">
          <JsonView label="Tools, as sent" value={request.tools} maxHeight={260} />
        </Folded>
      )}
      {request.schema != null && (
        <Folded summary="The shape of the answer">
          <JsonView label="Schema, as sent" value={request.schema} maxHeight={260} />
        </Folded>
      )}
    </Stack>
  );
}

/** The request at a place among a run's events. A plan does not carry them, so they are read when one is shown. */
export function SentAt({ run, place }: { run: Run; place: number }) {
  return (
    <Loaded query={useRunEvents(run)}>
      {(events) => {
        const event = events[place];
        return event?.type === 'request' ? <SentView request={event} /> : <Loading />;
      }}
    </Loaded>
  );
}
