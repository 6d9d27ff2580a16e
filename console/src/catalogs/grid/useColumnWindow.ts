// How wide each column is, and which are in sight. The first stays put while the others scroll.
import { useLocalStorage, useMediaQuery } from '@mantine/hooks';
import { defaultRangeExtractor, useVirtualizer } from '@tanstack/react-virtual';
import { type RefObject, useCallback, useLayoutEffect, useMemo, useState } from 'react';

import { type Catalog, type Column, type Item, own } from '../catalog';
import { cellText } from './cellText';

export interface PlacedColumn {
  column: Column;
  index: number;
  left: number;
  width: number;
  pinned: boolean;
}

const NARROWEST = 64;
const WIDEST = 900;
const LETTER = 7;

/** Wide enough for its name and most of its first values, within reason. */
function fittingWidth(column: Column, sample: Item[]): number {
  const lengths = sample.map((item) => cellText(item, column).length).sort((a, b) => a - b);
  const usual = lengths[Math.floor(lengths.length * 0.9)] ?? 0;
  // An agent's text that is yet to come may be long.
  const least = column.field ? (column.kind === 'string' && usual === 0 ? 260 : 150) : 96;
  return Math.min(Math.max(column.name.length * LETTER + 64, usual * LETTER + 40, least), 320);
}

export function useColumnWindow(
  scroller: RefObject<HTMLElement | null>,
  catalog: Catalog,
  firstRows: Item[],
) {
  const { name, columns, items } = catalog;
  // Columns keep their widths while the rows are sorted, searched and filled.
  const [sample] = useState(firstRows);
  const [chosen, setChosen] = useLocalStorage<Record<string, number>>({
    key: `errand.widths.${name}`,
    defaultValue: {},
    getInitialValueInEffect: false,
  });
  const widths = useMemo(
    () => columns.map((column) => own(chosen, column.name) ?? fittingWidth(column, sample)),
    [columns, chosen, sample],
  );
  const pins = useMediaQuery('(min-width: 48em)', true, { getInitialValueInEffect: false });
  const gutter = Math.max(48, 24 + 8 * items.toLocaleString('en-US').length);

  const virtualizer = useVirtualizer({
    horizontal: true,
    count: columns.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => widths[index] ?? NARROWEST,
    rangeExtractor: (range) => [...new Set([0, ...defaultRangeExtractor(range)])],
    overscan: 2,
    paddingStart: gutter,
  });
  useLayoutEffect(() => virtualizer.measure(), [virtualizer, widths]);

  const inSight = virtualizer.getVirtualItems();
  const placed = useMemo(
    () =>
      inSight.flatMap(({ index, start, size }): PlacedColumn[] => {
        const column = columns[index];
        return column ? [{ column, index, left: start, width: size, pinned: pins && index === 0 }] : [];
      }),
    [inSight, columns, pins],
  );

  /** From the left of the scrolling content, as it is scrolled now. */
  const boxOf = (index: number) => {
    const before = widths.slice(0, index).reduce((sum, width) => sum + width, gutter);
    const scrolled = pins && index === 0 ? (scroller.current?.scrollLeft ?? 0) : 0;
    return { left: before + scrolled, width: widths[index] ?? NARROWEST };
  };
  const reveal = (index: number) => {
    const element = scroller.current;
    if (!element || (pins && index === 0)) return;
    const { left, width } = boxOf(index);
    const covered = gutter + (pins ? (widths[0] ?? 0) : 0);
    element.scrollLeft = Math.min(
      left - covered,
      Math.max(element.scrollLeft, left + width - element.clientWidth),
    );
  };
  const resize = useCallback(
    (column: Column, wanted: number) => {
      const width = Math.round(Math.max(NARROWEST, Math.min(wanted, WIDEST)));
      setChosen((now) => ({ ...now, [column.name]: width }));
    },
    [setChosen],
  );

  return { placed, gutter, width: virtualizer.getTotalSize(), boxOf, reveal, resize };
}
