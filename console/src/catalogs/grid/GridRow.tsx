// One row of the grid. It holds no handlers: the grid reads `data-row` and `data-column` off each click.
import {
  IconAlertCircle,
  IconArrowsDiagonal,
  IconHistory,
  IconHourglass,
  IconPencil,
  type TablerIcon,
} from '@tabler/icons-react';
import { type CSSProperties, memo } from 'react';

import { formatNumber } from '../../ui/format';
import { type Column, type Item, own } from '../catalog';
import { CELL_STATES, type CellState, explain, shortly } from '../rows/cellStates';
import { cellText } from './cellText';
import classes from './grid.module.css';
import type { Place } from './moves';
import type { PlacedColumn } from './useColumnWindow';

const MARKS: Partial<Record<CellState, TablerIcon>> = {
  edited: IconPencil,
  outdated: IconHistory,
  failed: IconAlertCircle,
  waiting: IconHourglass,
};

export const cellId = ({ row, column }: Place) => `cell_${row}_${column}`;

/** What a header and a cell share: where they are, and what the styles and the grid read. */
export function cellProps(
  { column, index, left, width, pinned }: PlacedColumn,
  row: number,
  selected: boolean,
) {
  return {
    id: cellId({ row, column: index }),
    className: classes.cell,
    style: { left, width } satisfies CSSProperties,
    'aria-colindex': index + 2,
    'aria-selected': selected,
    'data-column': index,
    'data-pinned': pinned || undefined,
    'data-agent': column.field ? true : undefined,
  };
}

function Content({ item, column }: { item: Item; column: Column }) {
  const text = cellText(item, column);
  const cell = own(item.cells, column.name);
  const value = (
    <span className={classes.value} data-kind={column.kind}>
      {text}
    </span>
  );
  if (!cell || cell.state === 'filled') return value;

  const { label } = CELL_STATES[cell.state];
  const Icon = MARKS[cell.state];
  return (
    <>
      {text ? value : <span className={classes.absent}>{shortly(cell)}</span>}
      {(Icon || cell.state === 'queued') && (
        <span
          role="img"
          aria-label={label}
          aria-hidden={!text}
          title={`${label}. ${explain(cell, column)}`}
          className={classes.mark}
          data-state={cell.state}
        >
          {Icon && <Icon size={14} aria-hidden />}
        </span>
      )}
    </>
  );
}

interface GridRowProps {
  row: number;
  top: number;
  /** Undefined while it is on its way. */
  item: Item | undefined;
  columns: PlacedColumn[];
  /** The index of the selected column, if the selection is in this row. */
  selected: number | undefined;
}

export const GridRow = memo(function GridRow({ row, top, item, columns, selected }: GridRowProps) {
  return (
    <div
      role="row"
      aria-rowindex={row + 2}
      aria-busy={!item}
      data-row={row}
      className={classes.row}
      style={{ top }}
    >
      <div role="rowheader" aria-colindex={1} className={classes.gutter}>
        <span>{formatNumber(row + 1)}</span>
        <button type="button" tabIndex={-1} title="Open the row" aria-label={`Open row ${row + 1}`}>
          <IconArrowsDiagonal size={14} aria-hidden />
        </button>
      </div>
      {columns.map((placed) => (
        <div key={placed.index} role="gridcell" {...cellProps(placed, row, selected === placed.index)}>
          {item ? <Content item={item} column={placed.column} /> : <span className={classes.coming} />}
        </div>
      ))}
    </div>
  );
});
