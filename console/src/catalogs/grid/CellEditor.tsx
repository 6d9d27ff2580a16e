// Typing into a cell. Enter and Tab save and move on, leaving saves, and Escape gives up.
import { Text, Textarea } from '@mantine/core';
import { type CSSProperties, type KeyboardEvent, useRef, useState } from 'react';

import type { Column, Item } from '../catalog';
import { KINDS } from '../kinds';
import classes from './grid.module.css';
import type { Place } from './moves';

/** It holds its own item, since the rows may be reordered under it. */
export interface Editing {
  place: Place;
  item: Item;
  column: Column;
  text: string;
  /** Why this text was refused. */
  refusal?: string;
}

interface CellEditorProps {
  editing: Editing;
  style: CSSProperties;
  /** With no text to save nothing. `next` is given when a key ended it. */
  onEnd: (text: string | undefined, next?: Place) => void;
}

export function CellEditor({ editing, style, onEnd }: CellEditorProps) {
  const { place, column, refusal } = editing;
  const [text, setText] = useState(editing.text);
  const ended = useRef(false);

  const end: typeof onEnd = (...outcome) => {
    if (ended.current) return;
    ended.current = true;
    onEnd(...outcome);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const { key, shiftKey } = event;
    if (event.nativeEvent.isComposing) return;
    if (key === 'Escape') end(undefined, place);
    else if (key === 'Enter' && !shiftKey) end(text, { ...place, row: place.row + 1 });
    else if (key === 'Tab') end(text, { ...place, column: place.column + (shiftKey ? -1 : 1) });
    else return;
    event.preventDefault();
  };
  // Another window taking the focus is not leaving. Nor is a refused text sent again, to be refused again.
  const onBlur = () => document.hasFocus() && end(refusal && text === editing.text ? undefined : text);

  return (
    <div className={classes.editor} data-refused={refusal ? true : undefined} style={style}>
      <Textarea
        aria-label={`Edit ${column.name}`}
        aria-invalid={Boolean(refusal)}
        variant="unstyled"
        placeholder={KINDS[column.kind].example}
        autosize
        maxRows={10}
        autoFocus
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
        onFocus={(event) => event.currentTarget.setSelectionRange(text.length, text.length)}
        onKeyDown={onKeyDown}
        onBlur={onBlur}
      />
      {refusal && (
        <Text role="alert" size="xs" c="var(--mantine-color-error)" px={9} pb={6}>
          {refusal}
        </Text>
      )}
    </div>
  );
}
