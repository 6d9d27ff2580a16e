import { Alert, Stack } from '@mantine/core';
import { IconAlertTriangle } from '@tabler/icons-react';

import { errorMessage } from '../../ui/format';

/** Things worth a look, which stop nothing. */
export function Warnings({ warnings }: { warnings: string[] }) {
  if (warnings.length === 0) return null;
  return (
    <Alert color="yellow" role="status" aria-label="Warnings" icon={<IconAlertTriangle size={16} />}>
      <Stack gap={2}>
        {warnings.map((warning, index) => (
          <div key={index}>{errorMessage(warning)}</div>
        ))}
      </Stack>
    </Alert>
  );
}
