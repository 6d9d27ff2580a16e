// Walks one person through the draft. Agents really run; nothing waits, is sent or is written.
import { Alert, Button, Select, Stack, Text } from '@mantine/core';
import { IconInfoCircle, IconPlayerPlay } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';

import { ValuesInput } from '../../agents/form/ValuesInput';
import { api, type Schemas, unwrap } from '../../api/client';
import { same } from '../../definitions/bodies';
import { MessageView } from '../../deliveries/MessageView';
import { PersonPicker } from '../../people/PersonPicker';
import { errorMessage, sentence } from '../../ui/format';
import { ErrorAlert } from '../../ui/states';
import { ValueView } from '../../ui/values';
import type { Editing } from '../editor/useUndo';
import { Part } from '../forms/fields';
import type { JourneyBody, Step } from '../journey';
import { Walk } from '../Walk';
import type { Subject } from './useSubject';

type Result = Schemas['JourneyTest'];

export function useTestRun(name: string, subject: Subject) {
  return useMutation({
    meta: { inlineError: true },
    async mutationFn({ body, paths }: { body: JourneyBody; paths: Record<string, string>; edits: number }) {
      const asked = { body, paths, profile: subject.profile ?? '', context: subject.context };
      const result = await unwrap(
        api.POST('/journeys/{name}/test', { params: { path: { name } }, body: asked }),
      );
      const steps = result.steps.map((stop) =>
        stop.message && stop.outcome === 'sent' ? { ...stop, outcome: 'would_send' } : stop,
      );
      return { ...result, steps };
    },
    onSuccess({ steps }) {
      const kept = Object.entries(steps.at(-1)?.context ?? {});
      subject.change({
        learned: Object.fromEntries(kept.filter(([name, value]) => !same(value, subject.context[name]))),
      });
    },
  });
}

function detailOf({ message, context }: Result['steps'][number], step?: Step) {
  if (message) return <MessageView preview={message} />;
  if (step?.type === 'agent' && context[step.save_as] != null) {
    return <ValueView label="The agent's answer" maxHeight={200} value={context[step.save_as]} />;
  }
  if (step?.type !== 'context') return null;
  const kept = Object.keys(step.set).map((name) => [name, context[name]]);
  return <ValueView label="The values" maxHeight={200} value={Object.fromEntries(kept)} />;
}

/** The result may start below the fold. */
const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: 'nearest' });

interface TestRunProps {
  editing: Editing;
  subject: Subject;
  run: ReturnType<typeof useTestRun>;
  sound: boolean;
}

export function TestRun({ editing: { body, edits }, subject, run, sound }: TestRunProps) {
  const [picked, setPicked] = useState<Record<string, string | null>>(run.variables?.paths ?? {});
  // Where chance or time would decide, the tester does.
  const forks = body.steps.filter((step) => step.type === 'experiment' || step.type === 'action_paths');
  const paths = Object.fromEntries(
    forks.flatMap(({ id, paths }) =>
      paths.filter(({ name }) => name === picked[id]).map(({ name }) => [id, name]),
    ),
  );
  const tried = run.variables?.body ?? body;
  const result = run.data;

  return (
    <Stack gap="md">
      <Text c="dimmed">
        Agents really run, and count toward your usage. Nothing waits, is sent or is written.
      </Text>
      <PersonPicker label="Person" value={subject.profile} onChange={subject.choose} />
      <Stack gap={6}>
        <Text fw={500}>{body.entry.type === 'event' ? "The event's properties" : 'Starting context'}</Text>
        <ValuesInput
          open
          names={[]}
          values={subject.context}
          onChange={(context) => subject.change({ context })}
        />
      </Stack>
      {forks.map((step) => (
        <Select
          key={step.id}
          label={`Path at ${sentence(step.id)}`}
          placeholder={step.type === 'experiment' ? 'The one that they would get' : 'Everyone else'}
          clearable
          data={[...new Set(step.paths.map(({ name }) => name))]}
          value={paths[step.id] ?? null}
          onChange={(name) => setPicked({ ...picked, [step.id]: name })}
        />
      ))}
      <Button
        leftSection={<IconPlayerPlay size={16} />}
        disabled={!subject.profile || !sound}
        loading={run.isPending}
        onClick={() => run.mutate({ body, paths, edits })}
      >
        Run the test
      </Button>
      {!sound && <Text c="dimmed">Fix the problems on the graph first.</Text>}
      <ErrorAlert error={run.error} />
      {result && (
        <Part
          ref={reveal}
          title="What happened"
          hint={run.variables?.edits !== edits ? 'The journey has changed since this run.' : undefined}
        >
          {!result.enters && (
            <Alert
              color="yellow"
              role="note"
              icon={<IconInfoCircle size={16} />}
              title="This person would not enter"
            >
              {errorMessage(result.why ?? '')}
            </Alert>
          )}
          <Walk
            steps={tried.steps}
            stops={result.steps.map((turn) => ({
              ...turn,
              detail: detailOf(
                turn,
                tried.steps.find(({ id }) => id === turn.step),
              ),
            }))}
          />
        </Part>
      )}
    </Stack>
  );
}
