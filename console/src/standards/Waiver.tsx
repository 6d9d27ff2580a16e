// Letting one finding stand, under a name and a reason.
import { Button, Group, Stack, Text, Textarea } from '@mantine/core';
import { type SyntheticEvent, useState } from 'react';

import { RelativeTime } from '../ui/RelativeTime';
import { ErrorAlert } from '../ui/states';
import { type Subject, useWaive, useWithdrawWaiver } from './queries';
import type { Result } from './results';

interface WaiverProps {
  journey: Subject;
  result: Result;
}

export function WaiverForm({ journey, result, onClose }: WaiverProps & { onClose: () => void }) {
  const [reason, setReason] = useState('');
  const waive = useWaive(journey, result.key);
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    waive.mutate(reason.trim(), { onSuccess: onClose });
  };
  return (
    <Stack component="form" gap={8} mt={4} onSubmit={submit}>
      <Textarea
        label="Why is this acceptable?"
        description="Your name goes on it. It lasts until what it covers changes."
        autosize
        autoFocus
        value={reason}
        onChange={(event) => setReason(event.currentTarget.value)}
      />
      <ErrorAlert error={waive.error} />
      <Group gap={8}>
        <Button size="xs" type="submit" disabled={!reason.trim()} loading={waive.isPending}>
          Waive it
        </Button>
        <Button size="xs" variant="default" onClick={onClose}>
          Cancel
        </Button>
      </Group>
    </Stack>
  );
}

export function WithdrawButton({ journey, result }: WaiverProps) {
  const withdraw = useWithdrawWaiver(journey, result.key);
  return (
    <Button
      size="compact-xs"
      variant="default"
      loading={withdraw.isPending}
      onClick={() => withdraw.mutate()}
    >
      Withdraw
    </Button>
  );
}

export function Waived({
  waiver: { author, created_at, reason },
}: {
  waiver: NonNullable<Result['waiver']>;
}) {
  return (
    <Text size="xs">
      <b>Waived by {author}</b>, <RelativeTime time={created_at} />: {reason}
    </Text>
  );
}
