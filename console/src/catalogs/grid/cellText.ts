import { formatValue } from '../../ui/format';
import { type Column, type Item, own } from '../catalog';

/** No column is wide enough for more, and a value can be megabytes long. */
const MOST_SHOWN = 300;

/** A value as one line of the grid. */
export function cellText(item: Item, column: Column): string {
  const value = own(item.values, column.name);
  const isWords = Array.isArray(value) && value.every((part) => typeof part === 'string');
  return (isWords ? value.join(', ') : formatValue(value)).slice(0, MOST_SHOWN);
}
