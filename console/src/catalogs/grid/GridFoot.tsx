// Under the grid: what there is to say of the selected cell, and how many rows there are.
import { Kbd, Text } from '@mantine/core';

import { formatNumber, plural } from '../../ui/format';
import { type Catalog, type Column, type Item, own } from '../catalog';
import { CellNote } from '../rows/CellNote';
import classes from './grid.module.css';

interface GridFootProps {
  catalog: Catalog;
  shown: number;
  selected?: { item: Item; column: Column; editable: boolean };
}

export function GridFoot({ catalog, shown, selected }: GridFootProps) {
  const hasNote = selected && own(selected.item.cells, selected.column.name);
  return (
    <div className={classes.foot}>
      <Text role="status" size="xs" fw={500} flex="none">
        {shown < catalog.items && `${formatNumber(shown)} of `}
        {plural(Math.max(shown, catalog.items), 'row')}
      </Text>
      <div role="group" aria-label="Selected cell" className={classes.note}>
        {hasNote ? (
          <CellNote catalog={catalog.name} item={selected.item} column={selected.column} oneLine />
        ) : (
          selected && (
            <Text size="xs" c="dimmed" truncate visibleFrom="sm">
              {selected.editable && (
                <>
                  <Kbd size="xs">Enter</Kbd> edits the cell.{' '}
                </>
              )}
              {selected.column.key && 'This identifies the row, so it cannot be edited. '}
              <Kbd size="xs">Space</Kbd> opens the row.
            </Text>
          )
        )}
      </div>
    </div>
  );
}
