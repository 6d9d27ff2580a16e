import { Alert } from '@mantine/core';
import { IconStack2 } from '@tabler/icons-react';

import type { Schemas } from '../../api/client';
import { formatMoney, plural } from '../../ui/format';

/** What sharing calls saves on a fill, or would save. */
export function SavingNote({ saving }: { saving: Schemas['PackingSaving'] }) {
  const { is_on, rows_per_call, percent, alone, packed } = saving;
  const tokens = <b>{`${Math.abs(percent)}% ${percent < 0 ? 'more' : 'fewer'} tokens`}</b>;
  const calls = plural(packed.calls, 'call');
  const money =
    alone.cost && packed.cost
      ? `, for ${formatMoney(packed.cost)} instead of ${formatMoney(alone.cost)}`
      : '';
  return (
    <Alert
      color={is_on && percent > 0 ? 'green' : 'gray'}
      role="note"
      aria-label="Sharing calls"
      icon={<IconStack2 size={16} />}
    >
      {is_on
        ? `Up to ${rows_per_call} rows share a call. That takes about ${calls} and `
        : `Set the agent’s “Rows in one call” to ${rows_per_call}, and this would take about ${calls} and `}
      {tokens}
      {money}.
    </Alert>
  );
}
