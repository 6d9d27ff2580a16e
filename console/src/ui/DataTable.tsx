import { Paper, Table, VisuallyHidden } from '@mantine/core';
import { type Key, type MouseEvent, type ReactNode, useDeferredValue } from 'react';

import classes from './DataTable.module.css';

/** A table with more rows than this shows a screenful first, and draws the rest without holding up the page. */
const LONG = 300;
const SCREENFUL = 40;

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ReactNode;
  /** Numbers go right. */
  align?: 'right';
  width?: number | string;
  /** Left out on screens narrower than this. */
  from?: 'xs' | 'sm' | 'md' | 'lg' | 'xl';
  /** For a column of buttons, whose header only screen readers need. */
  hideHeader?: boolean;
}

interface DataTableProps<Row> {
  label: string;
  rows: Row[];
  rowKey: (row: Row) => Key;
  columns: Column<Row>[];
}

/** A click on a row is a click on its `RowLink`, unless it hit a control or selected text. */
function followRowLink(event: MouseEvent<HTMLElement>) {
  const target = event.target as HTMLElement;
  const elsewhere = !event.currentTarget.contains(target) || target.closest('a, button, input, label');
  if (elsewhere || getSelection()?.toString()) return;
  const { ctrlKey, metaKey, shiftKey } = event;
  const click = new window.MouseEvent('click', {
    bubbles: true,
    cancelable: true,
    ctrlKey,
    metaKey,
    shiftKey,
  });
  event.currentTarget.querySelector('[data-row-link]')?.dispatchEvent(click);
}

export function DataTable<Row>({ label, rows, rowKey, columns }: DataTableProps<Row>) {
  const drawn = useDeferredValue(Infinity, rows.length > LONG ? SCREENFUL : Infinity);
  return (
    <Paper withBorder className={classes.frame}>
      <Table aria-label={label}>
        <Table.Thead className={classes.head}>
          <Table.Tr>
            {columns.map(({ header, align, width, from, hideHeader }) => (
              <Table.Th key={header} ta={align} w={width} visibleFrom={from}>
                {hideHeader ? <VisuallyHidden>{header}</VisuallyHidden> : header}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.slice(0, drawn).map((row) => (
            <Table.Tr key={rowKey(row)} className={classes.row} onClick={followRowLink}>
              {columns.map(({ header, cell, align, from }) => (
                <Table.Td key={header} ta={align} visibleFrom={from}>
                  {cell(row)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Paper>
  );
}
