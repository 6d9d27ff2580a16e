// Attributes as a form holds them, and what of them has changed.
import { formatValue } from '../../ui/format';
import { isStandard } from '../wording';

export const TYPES = ['Text', 'Number', 'True or false', 'JSON'] as const;

export interface Attribute {
  name: string;
  type: (typeof TYPES)[number];
  text: string;
}

function typeOf(value: unknown): Attribute['type'] {
  if (typeof value === 'number') return 'Number';
  if (typeof value === 'boolean') return 'True or false';
  return typeof value === 'string' ? 'Text' : 'JSON';
}

export function customOf(attributes: Record<string, unknown>): Attribute[] {
  const custom = Object.entries(attributes).filter(([name]) => !isStandard(name));
  return custom.map(([name, value]) => ({ name, type: typeOf(value), text: formatValue(value) }));
}

/** Null for a blank. Throws if the text is not of its type. */
function valueOf({ name, type, text }: Attribute): unknown {
  if (text.trim() === '') return null;
  if (type === 'Text') return text;
  try {
    const value: unknown = JSON.parse(text);
    if (type === 'JSON' || typeOf(value) === type) return value;
  } catch {
    // Told below.
  }
  throw new Error(
    `The value of ${name} is not ${type === 'Number' ? 'a number' : type === 'JSON' ? type : 'true or false'}.`,
  );
}

/** Only what was edited, so that what arrived by API meanwhile stays. */
export function changesOf(before: Attribute[], after: Attribute[]): Record<string, unknown> {
  const named = after
    .map((one) => ({ ...one, name: one.name.trim() }))
    .filter(({ name, text }) => name || text);
  const repeated = named.find(({ name }, index) => named.findIndex((other) => other.name === name) < index);
  if (repeated) throw new Error(`There are two attributes called ${repeated.name}.`);
  const removed = before.filter(({ name }) => !named.some((one) => one.name === name.trim()));
  const edited = named.filter(
    ({ name, type, text }) =>
      !before.some((old) => old.name.trim() === name && old.type === type && old.text === text),
  );
  return Object.fromEntries([
    ...removed.map(({ name }) => [name, null] as const),
    ...edited.map((one) => [one.name, valueOf(one)] as const),
  ]);
}
