import { Alert } from '@mantine/core';
import { IconEraser } from '@tabler/icons-react';

import { TextLink } from '../ui/links';
import type { Run } from './outcomes';

/** Why a run has no input and no attempts to show, if that is so. */
export function Dropped({ run: { payload_dropped } }: { run: Run }) {
  if (!payload_dropped) return null;
  return (
    <Alert color="gray" title="Its payload is gone" icon={<IconEraser size={16} />}>
      {payload_dropped === 'agent' ? (
        'An agent’s setting dropped its input, output and attempts from the log when it ended.'
      ) : (
        <>
          Its input, output and attempts have outlived the workspace’s{' '}
          <TextLink to="/settings/retention" c="inherit">
            retention period
          </TextLink>
          .
        </>
      )}{' '}
      So it cannot be replayed, or saved as a test case.
    </Alert>
  );
}
