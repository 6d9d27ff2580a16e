// The columns' names, each with its menu and a handle that sets its width.
import { Menu, VisuallyHidden } from '@mantine/core';
import {
  IconArrowDown,
  IconArrowUp,
  IconChevronDown,
  IconFilter,
  IconSortAscending,
  IconSortDescending,
} from '@tabler/icons-react';
import { memo, type PointerEvent, useRef } from 'react';

import { useSearchParams } from '../../ui/search';
import type { Catalog, Column } from '../catalog';
import { FieldActions } from '../fields/FieldActions';
import { ColumnIcon, KINDS } from '../kinds';
import { useView } from '../rows/view';
import classes from './grid.module.css';
import { cellProps } from './GridRow';
import { HEADER_ROW } from './moves';
import type { PlacedColumn } from './useColumnWindow';

/** Not `keydown`, or the key that opens a menu from the grid would close it again. */
const CLOSING_EVENTS = ['mousedown', 'touchstart'];

function WidthHandle({ width, onChange }: { width: number; onChange: (width: number) => void }) {
  const origin = useRef(0);
  const grab = (event: PointerEvent) => {
    origin.current = event.clientX - width;
    event.currentTarget.setPointerCapture(event.pointerId);
  };
  const drag = (event: PointerEvent) => {
    if (event.currentTarget.hasPointerCapture(event.pointerId)) onChange(event.clientX - origin.current);
  };
  return <div aria-hidden className={classes.handle} onPointerDown={grab} onPointerMove={drag} />;
}

interface ColumnMenuProps {
  catalog: Catalog;
  column: Column;
  onFilter: (column: string) => void;
}

function ColumnMenu({ catalog, column, onFilter }: ColumnMenuProps) {
  const [, setParams] = useSearchParams();
  const { name, kind, key } = column;
  const field = catalog.fields.find((other) => other.name === column.field);
  return (
    <>
      <Menu.Label>
        {KINDS[kind].label}
        {key && ', identifies the row'}
        {field && `, filled by ${field.spec.agent}`}
      </Menu.Label>
      <Menu.Item
        leftSection={<IconSortAscending size={16} />}
        onClick={() => setParams({ sort: name, order: null })}
      >
        Sort ascending
      </Menu.Item>
      <Menu.Item
        leftSection={<IconSortDescending size={16} />}
        onClick={() => setParams({ sort: name, order: 'descending' })}
      >
        Sort descending
      </Menu.Item>
      <Menu.Item leftSection={<IconFilter size={16} />} onClick={() => onFilter(name)}>
        Filter by this column
      </Menu.Item>
      {field && (
        <>
          <Menu.Divider />
          <FieldActions catalog={catalog.name} field={field} />
        </>
      )}
    </>
  );
}

interface GridHeaderProps extends Omit<ColumnMenuProps, 'column'> {
  columns: PlacedColumn[];
  selected: number | undefined;
  onResize: (column: Column, width: number) => void;
}

export const GridHeader = memo(function GridHeader({
  columns,
  selected,
  onResize,
  ...menu
}: GridHeaderProps) {
  const { sort, descending } = useView();
  const [order, Arrow] = descending
    ? (['descending', IconArrowDown] as const)
    : (['ascending', IconArrowUp] as const);
  return (
    <div role="row" aria-rowindex={1} data-row={HEADER_ROW} className={classes.header}>
      <div role="columnheader" aria-colindex={1} className={classes.gutter}>
        <VisuallyHidden>Row</VisuallyHidden>
      </div>
      {columns.map((placed) => {
        const { column, index, width } = placed;
        const sorted = sort === column.name;
        return (
          <div
            key={index}
            role="columnheader"
            aria-sort={sorted ? order : undefined}
            {...cellProps(placed, HEADER_ROW, selected === index)}
          >
            <Menu position="bottom-start" width={250} returnFocus clickOutsideEvents={CLOSING_EVENTS}>
              <Menu.Target>
                <button type="button" tabIndex={-1} title={column.name} className={classes.name}>
                  <ColumnIcon column={column} />
                  <span className={classes.value}>{column.name}</span>
                  {sorted && <Arrow size={14} aria-hidden />}
                  <IconChevronDown size={14} className={classes.chevron} aria-hidden />
                </button>
              </Menu.Target>
              <Menu.Dropdown>
                <ColumnMenu {...menu} column={column} />
              </Menu.Dropdown>
            </Menu>
            <WidthHandle width={width} onChange={(next) => onResize(column, next)} />
          </div>
        );
      })}
    </div>
  );
});
