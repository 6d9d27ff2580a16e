// The cell that is being typed into. A save shows at once; if it is refused, the editor comes back.
import { useState } from 'react';

import { hasStatus } from '../../api/client';
import { useCan } from '../../api/session';
import { notifyError } from '../../ui/notify';
import { type Column, type Item, wholeText } from '../catalog';
import { refusal, useEdit } from '../rows/edits';
import type { Editing } from './CellEditor';
import type { Place } from './moves';

export function useEditing(catalog: string) {
  const canWrite = useCan('catalogs:write');
  const edit = useEdit(catalog, { inlineError: true });
  // A refusal waits its turn behind the cell that the person has moved on to.
  const [[editing], setQueue] = useState<Editing[]>([]);

  const canEdit = (column: Column) => canWrite && !column.key;
  const begin = (place: Place, item: Item, column: Column, text = wholeText(item, column)) =>
    setQueue([{ place, item, column, text }]);

  const end = (text: string | undefined) => {
    setQueue((queue) => queue.slice(1));
    if (!editing || text === undefined) return;
    const { item, column } = editing;
    // A text area reads every line ending as \n, which is no edit.
    if (text === wholeText(item, column).replace(/\r\n?/g, '\n')) return;
    edit.mutateAsync({ id: item.id, values: { [column.name]: text } }).catch((error: unknown) => {
      // The grid may be gone by now, so what was not a plain refusal is also announced.
      if (!hasStatus(error, 422)) notifyError(error, `${column.name} was not saved`);
      setQueue((queue) => [...queue, { ...editing, text, refusal: refusal(error) }]);
    });
  };

  return { editing, canEdit, begin, end };
}
