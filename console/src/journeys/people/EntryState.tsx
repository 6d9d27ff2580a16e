import { Badge, Group } from '@mantine/core';

import { StateBadge } from '../../ui/StateBadge';
import type { Entry } from '../queries';

const WORDS = { active: 'In it', completed: 'Finished', exited: 'Left early' };

export const ENTRY_STATES = Object.entries(WORDS).map(([value, label]) => ({ value, label }));

export function EntryState({ entry: { state, converted } }: { entry: Pick<Entry, 'state' | 'converted'> }) {
  return (
    <Group gap={6}>
      <StateBadge state={state} color={state === 'active' ? 'blue' : 'gray'}>
        {WORDS[state]}
      </StateBadge>
      {converted && <Badge color="green">Converted</Badge>}
    </Group>
  );
}
