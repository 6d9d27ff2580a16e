import { Alert } from '@mantine/core';
import { IconAlertCircle, IconCircleCheck } from '@tabler/icons-react';

import { errorMessage } from '../ui/format';

/** What came of a test message. It was accepted unless there is a `reason`. */
export function TestResult({ reason }: { reason: string | null | undefined }) {
  return reason ? (
    <Alert color="red" title="It was not sent" icon={<IconAlertCircle size={16} />}>
      {errorMessage(reason)}
    </Alert>
  ) : (
    <Alert color="green" icon={<IconCircleCheck size={16} />}>
      It was accepted. Check that it arrives.
    </Alert>
  );
}
