import { StateBadge } from '../../ui/StateBadge';
import { type Field, own } from '../catalog';
import type { CellState } from '../rows/cellStates';

const STATES: Record<Field['state'], { label: string; color: string }> = {
  idle: { label: 'Up to date', color: 'green' },
  filling: { label: 'Filling', color: 'blue' },
  paused: { label: 'Paused', color: 'yellow' },
  halted: { label: 'On hold', color: 'yellow' },
  stopping: { label: 'Stopping', color: 'gray' },
  broken: { label: 'Needs a change', color: 'red' },
  detached: { label: 'Detached', color: 'gray' },
};

export function countOf({ counts }: Field, ...states: CellState[]): number {
  return states.reduce((sum, state) => sum + (own(counts, state) ?? 0), 0);
}

export function FieldStatus({ field }: { field: Field }) {
  const hasGaps = field.state === 'idle' && countOf(field, 'outdated', 'failed', 'empty', 'waiting') > 0;
  const { label, color } = hasGaps ? { label: 'Idle', color: 'gray' } : STATES[field.state];
  return (
    <StateBadge state={field.state} color={color}>
      {label}
    </StateBadge>
  );
}
