// A message as one person would get it, shortly after each keystroke, and a test send.
import { Button, Group, Text } from '@mantine/core';
import { useDebouncedValue, useDisclosure } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';

import type { Values } from '../../agents/agent';
import { ValuesInput } from '../../agents/form/ValuesInput';
import { api, unwrap } from '../../api/client';
import { useCan } from '../../api/session';
import { MessageView } from '../../deliveries/MessageView';
import { PersonPicker } from '../../people/PersonPicker';
import { ErrorAlert } from '../../ui/states';
import { Part } from '../forms/fields';
import type { Known } from '../forms/known';
import type { StepOf } from '../journey';
import { TestSend } from './TestSend';
import type { Subject } from './useSubject';

interface MessagePreviewProps {
  name: string;
  step: StepOf<'message'>;
  known: Known[];
  subject: Subject;
  /** Whether the message has no problems. */
  sound: boolean;
}

export function MessagePreview({ name, step, known, subject, sound }: MessagePreviewProps) {
  const canSend = useCan('people:write');
  const [showingValues, values] = useDisclosure();
  const params = { path: { name } };
  const context = { ...subject.context, ...subject.learned };
  const message = { ...step, id: undefined, type: undefined, next: undefined };
  const request = { message, profile: subject.profile ?? '', context };
  const written = JSON.stringify(request);
  const [settled] = useDebouncedValue(written, 350);

  const preview = useQuery({
    queryKey: ['message-preview', name, written],
    // The step's problems come a moment after each edit.
    enabled:
      sound &&
      Boolean(step.channel && (step.body || step.content_sid)) &&
      subject.profile !== undefined &&
      written === settled,
    queryFn: ({ signal }) => unwrap(api.POST('/journeys/{name}/preview', { params, body: request, signal })),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const names = known.map(({ name, source }) => ({ name: name.split('.')[1] ?? '', source }));
  const setValues = (values: Values) => {
    const isLearned = ([name]: [string, unknown]) =>
      names.some((other) => other.name === name && other.source === 'earlier step');
    const all = Object.entries(values);
    subject.change({
      context: Object.fromEntries(all.filter((value) => !isLearned(value))),
      learned: Object.fromEntries(all.filter(isLearned)),
    });
  };

  return (
    <Part title="Preview">
      <PersonPicker label="As" value={subject.profile} onChange={subject.choose} />
      {subject.profile && !sound && (
        <Text c="dimmed">The preview catches up once the message has no problems.</Text>
      )}
      {sound && <ErrorAlert error={preview.error} />}
      {subject.profile && preview.data && <MessageView preview={preview.data} />}
      {subject.profile && (
        <Group gap={8}>
          {canSend && <TestSend key={step.channel} name={name} sample={request} disabled={!sound} />}
          <Button
            size="xs"
            variant="subtle"
            color="gray"
            aria-expanded={showingValues}
            onClick={values.toggle}
          >
            Sample context
          </Button>
        </Group>
      )}
      {showingValues && (
        <>
          <Text size="xs" c="dimmed">
            A preview asks no agent. Type what earlier steps would have kept, or do a test run to fill it in.
          </Text>
          <ValuesInput open names={names.map((value) => value.name)} values={context} onChange={setValues} />
        </>
      )}
    </Part>
  );
}
