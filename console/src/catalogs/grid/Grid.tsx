// The spreadsheet view of a catalog. Only the cells in sight exist, and only their pages are read.
import { useDidUpdate, useWindowEvent } from '@mantine/hooks';
import {
  type CSSProperties,
  type KeyboardEvent,
  type MouseEvent,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from 'react';

import { useSearchParams } from '../../ui/search';
import { ErrorAlert } from '../../ui/states';
import { type Catalog, wholeText } from '../catalog';
import { type ItemPage, useRows, useView } from '../rows/view';
import { CellEditor } from './CellEditor';
import classes from './grid.module.css';
import { GridFoot } from './GridFoot';
import { GridHeader } from './GridHeader';
import { cellId, GridRow } from './GridRow';
import { clampPlace, HEADER_ROW, moved, type Place, placeOf, typedText } from './moves';
import { useColumnWindow } from './useColumnWindow';
import { useEditing } from './useEditing';
import { HEADER_HEIGHT, ROW_HEIGHT, useRowWindow } from './useRowWindow';

const NARROWEST_EDITOR = 220;

interface GridProps {
  catalog: Catalog;
  /** The view's first page. */
  head: ItemPage;
  /** Whether that is still the last view's. */
  behind: boolean;
  onFilter: (column: string) => void;
}

export function Grid({ catalog, head, behind, onFilter }: GridProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const grid = useRef<HTMLDivElement>(null);
  const [{ column: wanted, row: inPanel }, setParams] = useSearchParams();
  const view = useView();
  const rows = useRowWindow(scroller, head.total);
  const columns = useColumnWindow(scroller, catalog, head.items);
  const { rowAt, failed } = useRows(catalog.name, view, head, rows);
  const { editing, canEdit, begin, end } = useEditing(catalog.name);
  const [chosen, setChosen] = useState<Place>();

  const last = { row: head.total - 1, column: catalog.columns.length - 1 };
  const place = editing?.place ?? (chosen && clampPlace(chosen, last));
  const item = place && rowAt(place.row);
  const column = place && catalog.columns[place.column];

  const focus = () => grid.current?.focus({ preventScroll: true });
  const select = (target: Place) => {
    const next = clampPlace(target, last);
    setChosen(next);
    if (next.row !== HEADER_ROW) rows.reveal(next.row);
    columns.reveal(next.column);
  };
  const open = (row: number) => setParams({ row: rowAt(row)?.id });
  const activate = (text?: string) => {
    if (!place || !column) return;
    select(place);
    if (place.row === HEADER_ROW) document.querySelector<HTMLElement>(`#${cellId(place)} button`)?.click();
    else if (item && canEdit(column)) begin(place, item, column, text);
    else if (text === undefined) open(place.row);
  };

  // Another view starts at its top, and `?column=` brings a column into sight.
  const viewKey = JSON.stringify(view);
  const restart = useEffectEvent(() => {
    rows.reveal(0);
    setChosen((now) => now && { ...now, row: Math.min(now.row, 0) });
  });
  useEffect(() => restart(), [viewKey]);
  const wantedIndex = catalog.columns.findIndex(({ name }) => name === wanted);
  const show = useEffectEvent((index: number) => {
    columns.reveal(index);
    setParams({ column: null });
  });
  useEffect(() => (wantedIndex < 0 ? undefined : show(wantedIndex)), [wantedIndex]);

  useDidUpdate(() => {
    if (!inPanel) focus();
  }, [inPanel]);

  useWindowEvent('copy', (event) => {
    if (document.activeElement !== grid.current || !item || !column) return;
    event.clipboardData?.setData('text/plain', wholeText(item, column));
    event.preventDefault();
  });

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== event.currentTarget || !place) return;
    const next = moved(event, place, Math.max(1, rows.inSight - 2));
    const text = typedText(event);
    if (next) select(next);
    else if (event.key === 'Enter' || event.key === 'F2') activate();
    else if (event.key === ' ') open(place.row);
    else if (text !== undefined && item) activate(text);
    else return;
    event.preventDefault();
  };
  const onMouseDown = (event: MouseEvent) => {
    const target = placeOf(event);
    if (!target) return;
    // The focus stays on the grid, whichever button in it was hit.
    event.preventDefault();
    setChosen({ row: target.row, column: target.column ?? place?.column ?? 0 });
    focus();
  };
  const onClick = (event: MouseEvent) => {
    const target = placeOf(event);
    if (!target || target.row === HEADER_ROW) return;
    if (target.column === undefined) open(target.row);
    else if (event.detail === 2) activate();
  };

  const editorStyle = ({ row, column }: Place): CSSProperties => {
    const { left, width } = columns.boxOf(column);
    const wide = Math.max(width, NARROWEST_EDITOR);
    const right = (scroller.current?.scrollLeft ?? 0) + (scroller.current?.clientWidth ?? 0);
    return { top: HEADER_HEIGHT + rows.topOf(row), left: Math.min(left, right - wide), width: wide };
  };
  const numbers = Array.from({ length: rows.last - rows.first + 1 }, (_, index) => rows.first + index);
  const selectedIn = (row: number) => (place?.row === row ? place.column : undefined);
  const isDrawn =
    place &&
    (place.row === HEADER_ROW || numbers.includes(place.row)) &&
    columns.placed.some(({ index }) => index === place.column);
  const sizes = {
    '--row-height': `${ROW_HEIGHT}px`,
    '--header-height': `${HEADER_HEIGHT}px`,
    '--gutter': `${columns.gutter}px`,
    width: columns.width,
  };

  return (
    <div className={classes.frame}>
      <div ref={scroller} className={classes.scroller} onScroll={rows.onScroll}>
        <div
          ref={grid}
          role="grid"
          tabIndex={0}
          aria-label={`Rows of ${catalog.name}`}
          aria-rowcount={head.total + 1}
          aria-colcount={catalog.columns.length + 1}
          aria-activedescendant={isDrawn ? cellId(place) : undefined}
          aria-busy={behind}
          className={classes.grid}
          style={sizes}
          onFocus={(event) =>
            event.target === grid.current && setChosen((now) => now ?? { row: rows.topRow, column: 0 })
          }
          onKeyDown={onKeyDown}
          onMouseDown={onMouseDown}
          onClick={onClick}
        >
          <GridHeader
            catalog={catalog}
            columns={columns.placed}
            selected={selectedIn(HEADER_ROW)}
            onFilter={onFilter}
            onResize={columns.resize}
          />
          <div role="rowgroup" className={classes.body} style={{ height: rows.height }}>
            {numbers.map((row) => (
              <GridRow
                key={row}
                row={row}
                top={rows.topOf(row)}
                item={rowAt(row)}
                columns={columns.placed}
                selected={selectedIn(row)}
              />
            ))}
          </div>
        </div>
        {editing && (
          <CellEditor
            key={`${cellId(editing.place)} ${editing.refusal}`}
            editing={editing}
            style={editorStyle(editing.place)}
            onEnd={(text, next) => {
              end(text);
              if (!next) return;
              select(next);
              focus();
            }}
          />
        )}
      </div>
      <ErrorAlert error={failed?.error} title="Some rows could not be loaded" />
      <GridFoot
        catalog={catalog}
        shown={head.total}
        selected={item && column && { item, column, editable: canEdit(column) }}
      />
    </div>
  );
}
