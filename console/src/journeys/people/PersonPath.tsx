// What happened to one person, and why.
import { Button, Stack, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';

import { api, unwrap } from '../../api/client';
import { refresh } from '../../api/live';
import { useCan } from '../../api/session';
import { confirm } from '../../ui/confirm';
import { errorMessage, formatDateTime } from '../../ui/format';
import { TextLink } from '../../ui/links';
import { Facts, ValueView } from '../../ui/values';
import { Part } from '../forms/fields';
import type { Step } from '../journey';
import type { useEntry } from '../queries';
import { type Stop, Walk } from '../Walk';
import { EntryState } from './EntryState';

type Detail = NonNullable<ReturnType<typeof useEntry>['data']>;

export function stopsOf({ path, state, step, until }: Detail): Stop[] {
  if (state !== 'active' || !step) return path;
  return [...path, { step, reason: until && `Until ${formatDateTime(until)}` }];
}

export function PersonPath({ entry, steps }: { entry: Detail; steps: Step[] }) {
  const { id, journey, label, profile, context } = entry;
  const canWrite = useCan('people:write');
  const takeOut = useMutation({
    mutationFn: () =>
      unwrap(api.DELETE('/journeys/{name}/entries/{id}', { params: { path: { name: journey, id } } })),
    onSuccess: () => refresh('journeys'),
  });
  const ask = async () => {
    const body = 'They leave at once, and get none of its later messages.';
    if (await confirm({ title: `Take ${label} out?`, body, action: 'Take out', danger: true }))
      takeOut.mutate();
  };

  return (
    <Stack gap="md">
      <Facts
        items={[
          [
            'Person',
            <TextLink to="/people/$id" params={{ id: profile }}>
              {label}
            </TextLink>,
          ],
          ['State', <EntryState entry={entry} />],
          ['Entered', formatDateTime(entry.entered_at)],
          ['Because', errorMessage(entry.how)],
          ['Version', entry.version],
        ]}
      />
      <Part title="Their path">
        <Walk steps={steps} stops={stopsOf(entry)} />
      </Part>
      <Part title="Their context">
        {Object.keys(context).length > 0 ? (
          <ValueView label="Context" value={context} />
        ) : (
          <Text c="dimmed">It is empty.</Text>
        )}
      </Part>
      {canWrite && entry.state === 'active' && (
        <Button variant="default" w="fit-content" loading={takeOut.isPending} onClick={() => void ask()}>
          Take out of the journey
        </Button>
      )}
    </Stack>
  );
}
