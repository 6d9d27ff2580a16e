// A message as one person would get it, shortly after each keystroke, and a test send.
import { Button, Group, Text } from '@mantine/core';
import { useDebouncedValue, useDisclosure } from '@mantine/hooks';
import { IconSend } from '@tabler/icons-react';
import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';

import { ValuesInput } from '../../agents/form/ValuesInput';
import { api, unwrap } from '../../api/client';
import { useCan } from '../../api/session';
import { MessageView } from '../../deliveries/MessageView';
import type { FilterField } from '../../filters/operators';
import { PersonPicker } from '../../people/PersonPicker';
import { capitalize } from '../../ui/format';
import { notify, notifyError } from '../../ui/notify';
import { ErrorAlert } from '../../ui/states';
import { Part } from '../forms/fields';
import type { StepOf } from '../journey';
import type { Subject } from './useSubject';

interface MessagePreviewProps {
  name: string;
  step: StepOf<'message'>;
  known: FilterField[];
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
    enabled: sound && subject.profile !== undefined && written === settled,
    queryFn: ({ signal }) => unwrap(api.POST('/journeys/{name}/preview', { params, body: request, signal })),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const send = useMutation({
    mutationFn: () => unwrap(api.POST('/journeys/{name}/test-send', { params, body: request })),
    onSuccess({ state, reason }) {
      if (state === 'sent' || state === 'delivered')
        notify('The test is sent. You will find it under Deliveries.');
      else notifyError(capitalize(reason ?? state), 'The test was not sent');
    },
  });

  return (
    <Part title="Preview">
      <PersonPicker
        label="As"
        value={subject.profile}
        onChange={(profile) => subject.choose({ profile, learned: {} })}
      />
      {subject.profile && !sound && (
        <Text c="dimmed">The preview catches up once the message has no problems.</Text>
      )}
      {sound && <ErrorAlert error={preview.error} />}
      {subject.profile && preview.data && <MessageView preview={preview.data} />}
      {subject.profile && (
        <Group gap={8}>
          {canSend && (
            <Button
              size="xs"
              variant="default"
              leftSection={<IconSend size={14} />}
              disabled={!sound}
              loading={send.isPending}
              onClick={() => send.mutate()}
            >
              Send me a test
            </Button>
          )}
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
          <ValuesInput
            open
            names={known.map((field) => field.name.split('.')[1] ?? '')}
            values={subject.learned}
            onChange={(learned) => subject.choose({ learned })}
          />
        </>
      )}
    </Part>
  );
}
