// An output schema as the simple forms see it. What they cannot show, they carry along unchanged.
import { isRecord } from '../ui/values';
import type { Values } from './agent';

export const TYPES = {
  string: 'Text',
  choice: 'One of a list',
  boolean: 'Yes or no',
  number: 'Number',
  integer: 'Whole number',
  list: 'List of texts',
} as const;

export type ValueType = keyof typeof TYPES;

export interface Shape {
  /** `custom` is anything else, and is all in `rest`. */
  type: ValueType | 'custom';
  choices: string[];
  description?: string;
  /** Keywords without a control, such as `maxLength`. */
  rest: Values;
}

export type OutputMode = 'basic' | 'fields' | 'schema';

const SCALARS: unknown[] = ['string', 'number', 'integer', 'boolean'];
const isText = (value: unknown) => typeof value === 'string';

/** A schema with its outermost short form written out. */
function longForm(schema: unknown): unknown {
  if (schema == null) return { type: 'string' };
  if (schema === 'list') return { type: 'array', items: { type: 'string' } };
  return SCALARS.includes(schema) ? { type: schema } : schema;
}

export function readShape(schema: unknown): Shape {
  const long = longForm(schema);
  if (!isRecord(long)) return { type: 'custom', choices: [], rest: {} };
  const { description: about, ...whole } = long;
  const { type, enum: choices, items, ...rest } = whole;
  const base = { choices: [], description: isText(about) ? about : undefined, rest };

  if (Array.isArray(choices) && choices.every(isText) && (type ?? 'string') === 'string' && !items) {
    return { ...base, type: 'choice', choices };
  }
  if (!choices && !items && SCALARS.includes(type)) return { ...base, type: type as ValueType };
  if (!choices && type === 'array' && items && JSON.stringify(longForm(items)) === '{"type":"string"}') {
    return { ...base, type: 'list' };
  }
  return { ...base, type: 'custom', rest: whole };
}

export function writeShape({ type, choices, description, rest }: Shape): unknown {
  const extras = { ...rest, ...(description && { description }) };
  if (type === 'custom') return extras;
  if (type === 'choice') return { type: 'string', enum: choices, ...extras };
  return Object.keys(extras).length === 0 ? type : { ...(longForm(type) as Values), ...extras };
}

/** The named fields of an output, in its short form or as the schema that means the same. */
export function fieldsOf(output: unknown): Values | undefined {
  if (!isRecord(output)) return undefined;
  const { fields, type, properties, required, additionalProperties } = output;
  const size = Object.keys(output).length;
  if (isRecord(fields) && size === 1) return fields;
  if (type !== 'object' || !isRecord(properties) || additionalProperties !== false || size !== 4)
    return undefined;
  const allRequired =
    Array.isArray(required) && Object.keys(properties).every((name) => required.includes(name));
  return allRequired && required.length === Object.keys(properties).length ? properties : undefined;
}

/** The simplest form that shows all of an output. */
export function modeOf(output: unknown): OutputMode {
  if (isRecord(output) && output.fields && fieldsOf(output)) return 'fields';
  return readShape(output).type === 'custom' ? 'schema' : 'basic';
}

/** An output as JSON Schema, for those who know that better than the short forms. */
export function asJsonSchema(output: unknown): unknown {
  const fields = modeOf(output) === 'fields' && fieldsOf(output);
  if (!fields) return longForm(output);
  const properties = Object.fromEntries(
    Object.entries(fields).map(([name, field]) => [name, longForm(field)]),
  );
  return { type: 'object', properties, required: Object.keys(fields), additionalProperties: false };
}

/** Text that is held to this many characters is a label. */
const LONGEST_LABEL = 40;

/** Whether the model must put anything in its own words, rather than only choose, count or label. */
export function writesText(output: unknown): boolean {
  const inner = isRecord(output) ? (output.fields ?? output.properties) : undefined;
  if (isRecord(inner)) return Object.values(inner).some(writesText);
  const isLabel = isRecord(output) && Number(output.maxLength) <= LONGEST_LABEL;
  return readShape(output).type === 'string' && !isLabel;
}
