import { Alert } from '@mantine/core';
import { IconBulb } from '@tabler/icons-react';

import { capitalize } from '../../ui/format';

/** Says why an agent pays for its instructions more often than it need. */
export function ThriftNote({ label, note }: { label: string; note?: string | null }) {
  if (!note) return null;
  return (
    <Alert color="gray" role="note" aria-label={label} icon={<IconBulb size={16} />}>
      {capitalize(note)}.
    </Alert>
  );
}
