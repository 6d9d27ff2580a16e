import { Text } from '@mantine/core';
import { modals } from '@mantine/modals';
import type { ReactNode } from 'react';

interface Question {
  title: string;
  /** What will happen. */
  body: ReactNode;
  /** The verb on the button. */
  action: string;
  danger?: boolean;
}

/** Asks before something that is hard to undo. True if the person agreed. */
export function confirm({ title, body, action, danger }: Question): Promise<boolean> {
  return new Promise((resolve) => {
    modals.openConfirmModal({
      title,
      children: <Text component="div">{body}</Text>,
      labels: { confirm: action, cancel: 'Cancel' },
      confirmProps: { color: danger ? 'red' : undefined },
      groupProps: { gap: 8, mt: 'lg' },
      onConfirm: () => resolve(true),
      onClose: () => resolve(false),
    });
  });
}
