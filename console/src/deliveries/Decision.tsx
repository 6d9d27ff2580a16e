// What a person can do about a delivery that went wrong.
import { Button, Group } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';
import { refresh } from '../api/live';
import { useCan } from '../api/session';
import { confirm } from '../ui/confirm';
import type { Delivery } from './wording';

export function Decision({ delivery, size }: { delivery: Delivery; size?: 'xs' }) {
  const { id, state, label, attempts } = delivery;
  const decide = useMutation({
    mutationFn: (action: 'retry' | 'dismiss') =>
      unwrap(api.POST(`/deliveries/{id}/${action}`, { params: { path: { id } } })),
    onSettled: () => refresh('deliveries'),
  });
  const isUnknown = state === 'unknown';
  const canRetry = !delivery.has_expired && (isUnknown || (state === 'failed' && attempts > 0));
  if (!useCan('people:write') || !(isUnknown || canRetry)) return null;

  const retry = async () => {
    const risk = isUnknown ? 'It may have arrived already, and then they get it twice. ' : '';
    const body = `${risk}Their consent, quiet hours and caps are checked again.`;
    if (await confirm({ title: `Send it to ${label} again?`, body, action: 'Send again' }))
      decide.mutate('retry');
  };
  return (
    <Group gap={8} wrap="nowrap" justify="flex-end">
      {isUnknown && (
        <Button
          size={size}
          variant="default"
          disabled={decide.isPending}
          onClick={() => decide.mutate('dismiss')}
        >
          Dismiss
        </Button>
      )}
      <Button
        size={size}
        variant="default"
        disabled={decide.isPending || !canRetry}
        onClick={() => void retry()}
      >
        Retry
      </Button>
    </Group>
  );
}
