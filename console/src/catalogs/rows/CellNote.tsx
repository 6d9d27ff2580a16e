// A cell's state in words, with its run and what can be done about it.
import { Anchor, Group, Text } from '@mantine/core';
import { IconArrowBackUp, IconRefresh, type TablerIcon } from '@tabler/icons-react';

import { useCan } from '../../api/session';
import { TextLink } from '../../ui/links';
import { StateBadge } from '../../ui/StateBadge';
import { type Column, type Item, own } from '../catalog';
import { offerRerun } from '../fields/RerunOffer';
import { CELL_STATES, explain } from './cellStates';
import { useEdit } from './edits';

export interface CellProps {
  catalog: string;
  item: Item;
  column: Column;
}

interface CellAction {
  label: string;
  icon: TablerIcon;
  act: () => void;
}

/** The one thing, if any, that this person can ask for in the cell's state. */
export function useCellAction({ catalog, item, column }: CellProps): CellAction | undefined {
  const edit = useEdit(catalog);
  const state = own(item.cells, column.name)?.state;
  const { field } = column;
  if (!useCan('catalogs:write') || !state) return undefined;
  if (state === 'edited') {
    const act = () => edit.mutate({ id: item.id, hand_back: [column.name] });
    return { label: field ? 'Hand back to the agent' : 'Hand back to the file', icon: IconArrowBackUp, act };
  }
  if (!field || ['queued', 'waiting', 'skipped'].includes(state)) return undefined;
  const act = () => offerRerun(catalog, field, { cells: 'all', items: [item.id] });
  return { label: state === 'empty' ? 'Fill this cell' : 'Rerun this cell', icon: IconRefresh, act };
}

export function CellNote(props: CellProps & { oneLine?: boolean }) {
  const { item, column, oneLine } = props;
  const action = useCellAction(props);
  const cell = own(item.cells, column.name);
  if (!cell) return null;
  const { label, color } = CELL_STATES[cell.state];
  return (
    <Group gap="4px 10px" wrap={oneLine ? 'nowrap' : 'wrap'} miw={0}>
      <StateBadge state={cell.state} color={color}>
        {label}
      </StateBadge>
      <Text size="xs" c="dimmed" truncate={oneLine}>
        {explain(cell, column)}
      </Text>
      {cell.run && (
        <TextLink size="xs" flex="none" to="/logs/$id" params={{ id: cell.run }}>
          View run
        </TextLink>
      )}
      {action && (
        <Anchor component="button" type="button" size="xs" flex="none" onClick={action.act}>
          {action.label}
        </Anchor>
      )}
    </Group>
  );
}
