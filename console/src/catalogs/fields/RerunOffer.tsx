// Asking an agent again, with the price first.
import { Stack, Text } from '@mantine/core';
import { modals } from '@mantine/modals';
import type { SyntheticEvent } from 'react';

import { FormButtons } from '../../access/FormButtons';
import { plural } from '../../ui/format';
import { ErrorAlert, Loaded } from '../../ui/states';
import { EstimateView, rowsToFill } from './EstimateView';
import { type FieldPath, type Rerun, useRerun, useRerunEstimate } from './fields';

const WORDS: Record<Rerun['cells'], { verb: string; which: string; why: string }> = {
  outdated: {
    verb: 'Refill',
    which: 'the outdated cells',
    why: 'The agent or the inputs have changed since they were written.',
  },
  failed: { verb: 'Rerun', which: 'the failed cells', why: 'Their last run gave no answer.' },
  empty: { verb: 'Fill', which: 'the empty cells', why: 'They were cancelled, or the answer was blank.' },
  all: { verb: 'Rerun', which: 'every cell', why: 'The published agent is asked again.' },
};

function RerunOffer({ path, cells }: { path: FieldPath; cells: Rerun }) {
  const estimate = useRerunEstimate(path, cells);
  const rerun = useRerun(path);
  const { verb, why } = WORDS[cells.cells];
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    rerun.mutate(cells, { onSuccess: () => modals.closeAll() });
  };
  return (
    <Loaded query={estimate}>
      {(figures) => (
        <Stack component="form" gap="md" onSubmit={submit}>
          <Text c="dimmed">
            {why} A value stays until its new answer arrives, and hand edits are left alone.
          </Text>
          <EstimateView estimate={figures} />
          <ErrorAlert error={rerun.error} />
          <FormButtons action={`${verb} ${plural(rowsToFill(figures), 'row')}`} pending={rerun.isPending} />
        </Stack>
      )}
    </Loaded>
  );
}

export function offerRerun(name: string, field: string, cells: Rerun) {
  const { verb, which } = WORDS[cells.cells];
  modals.open({
    title: cells.items ? `Run ${field} on this row?` : `${verb} ${which} of ${field}?`,
    children: <RerunOffer path={{ name, field }} cells={cells} />,
  });
}
