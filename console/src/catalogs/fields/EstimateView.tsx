// What a fill will do and cost.
import { Alert, Divider, Stack, Text } from '@mantine/core';
import { IconAlertTriangle } from '@tabler/icons-react';

import { capitalize, formatCompact, formatMoney, formatNumber } from '../../ui/format';
import { Facts } from '../../ui/values';
import { Tally } from '../Tally';
import type { Estimate } from './fields';
import { SavingNote } from './SavingNote';

/** How many rows get an answer, whether from a run of their own or not. */
export const rowsToFill = ({ to_ask, sharing, answered }: Estimate) => to_ask + sharing + answered;

export function EstimateView({ estimate }: { estimate: Estimate }) {
  const { to_ask, credits, cost, input_tokens, output_tokens, columns_sent, warnings, sampled } = estimate;
  const about = sampled ? 'About ' : '';
  return (
    <Stack gap="sm">
      <Tally
        label="Rows"
        lines={[
          { label: 'Need a run', count: to_ask, color: 'accent', always: true },
          { label: 'Reuse an answer, free', count: estimate.sharing + estimate.answered, color: 'green' },
          { label: 'Already have a value', count: estimate.already_filled },
          { label: 'Left out by the filter', count: estimate.filtered_out },
          { label: 'Lack a required input', count: estimate.missing_input, color: 'yellow' },
        ]}
      />
      {sampled && (
        <Text size="xs" c="dimmed">
          These figures are scaled up from a sample of the rows.
        </Text>
      )}
      <Divider />
      <Facts
        items={[
          ['Credits', <b>{about + formatNumber(credits)}</b>],
          [
            'Cost',
            cost === null ? (
              'The model has no price set'
            ) : (
              <b>{cost > 0 ? `About ${formatMoney(cost)}` : 'Nothing'}</b>
            ),
          ],
          to_ask > 0 && [
            'Tokens',
            `About ${formatCompact(input_tokens)} in, ${formatCompact(output_tokens)} out`,
          ],
          columns_sent.length > 0 && ['The model sees', columns_sent.join(', ')],
        ]}
      />
      {estimate.packing && <SavingNote saving={estimate.packing} />}
      {warnings.length > 0 && (
        <Alert color="yellow" role="note" aria-label="Warnings" icon={<IconAlertTriangle size={16} />}>
          <Stack gap={6}>
            {warnings.map((warning) => (
              <Text key={warning}>{capitalize(warning)}</Text>
            ))}
          </Stack>
        </Alert>
      )}
    </Stack>
  );
}
