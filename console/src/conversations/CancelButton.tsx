import { Button } from '@mantine/core';
import { IconPlayerStop } from '@tabler/icons-react';

import { useCan } from '../api/session';
import { hasEnded, type Run } from '../logs/outcomes';
import { confirm } from '../ui/confirm';
import { useCancel } from './queries';

export function CancelButton({ run }: { run: Run | undefined }) {
  const cancel = useCancel(run?.id ?? '');
  if (!useCan('runs:start') || !run || hasEnded(run)) return null;
  const ask = async () => {
    const body = 'It takes no further step, and nor does its team. What its tools have done stays done.';
    if (await confirm({ title: 'Stop this plan?', body, action: 'Stop it', danger: true })) cancel.mutate();
  };
  return (
    <Button
      variant="default"
      leftSection={<IconPlayerStop size={16} />}
      loading={cancel.isPending}
      onClick={() => void ask()}
    >
      Stop
    </Button>
  );
}
