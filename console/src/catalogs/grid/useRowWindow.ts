// Which rows are in sight, and where they go in the scrolling element.
import { useDebouncedCallback } from '@mantine/hooks';
import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';

import { elementHeight, rescale } from './scale';

export const ROW_HEIGHT = 34;
export const HEADER_HEIGHT = 34;

const OVERSCAN_ROWS = 8;
/** A longer move is a drag of the scrollbar, which is scaled. A shorter one is the wheel's, which is not. */
const LONGEST_STEP = 2500;
const AT_REST_MS = 150;

export function useRowWindow(scroller: RefObject<HTMLElement | null>, total: number) {
  /** `shift` is how far the list's offset is ahead of the element's scroll position. */
  const position = useRef({ scrollTop: 0, shift: 0 });
  const [{ topRow, inSight, shift }, setWindow] = useState({ topRow: 0, inSight: 0, shift: 0 });
  const height = elementHeight(total * ROW_HEIGHT);

  const room = () => (scroller.current?.clientHeight ?? 0) - HEADER_HEIGHT;
  const offset = () => position.current.scrollTop + position.current.shift;
  const lastOffset = () => Math.max(0, total * ROW_HEIGHT - room());
  const lastScrollTop = () => Math.max(0, height - room());

  const place = (scrollTop: number, listOffset: number) => {
    position.current = { scrollTop, shift: listOffset - scrollTop };
    const next = {
      topRow: Math.floor(listOffset / ROW_HEIGHT),
      inSight: Math.ceil(room() / ROW_HEIGHT),
      shift: position.current.shift,
    };
    setWindow((now) => (JSON.stringify(now) === JSON.stringify(next) ? now : next));
  };

  const scrollTo = (wanted: number) => {
    const listOffset = Math.max(0, Math.min(wanted, lastOffset()));
    const scrollTop = rescale(listOffset, lastOffset(), lastScrollTop());
    if (scroller.current && Math.abs(scroller.current.scrollTop - scrollTop) >= 1) {
      scroller.current.scrollTop = scrollTop;
    }
    place(scrollTop, listOffset);
  };

  // The wheel leaves the scrollbar out of true. It is put right in one frame, under rows that stay still.
  const realign = useDebouncedCallback(() => flushSync(() => scrollTo(offset())), AT_REST_MS);

  const onScroll = () => {
    const scrollTop = scroller.current?.scrollTop ?? 0;
    const step = scrollTop - position.current.scrollTop;
    const dragged = Math.abs(step) > LONGEST_STEP;
    place(scrollTop, dragged ? rescale(scrollTop, lastScrollTop(), lastOffset()) : offset() + step);
    if (height < total * ROW_HEIGHT) realign();
  };

  const remeasure = useEffectEvent(() => scrollTo(offset()));
  useLayoutEffect(() => remeasure(), [total]);
  useEffect(() => {
    const observer = new ResizeObserver(() => remeasure());
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, [scroller]);

  const reveal = (row: number) => {
    const top = row * ROW_HEIGHT;
    scrollTo(Math.min(top, Math.max(offset(), top + ROW_HEIGHT - room())));
  };

  return {
    first: Math.max(0, topRow - OVERSCAN_ROWS),
    last: Math.min(total - 1, topRow + inSight + OVERSCAN_ROWS),
    topRow,
    inSight,
    height,
    topOf: (row: number) => row * ROW_HEIGHT - shift,
    onScroll,
    reveal,
  };
}
