// Reading JSON Schema for people: a type in words, its fields, its rules, and a sample value.

/** `true` is any value. */
export type Schema = Shape | boolean;

export interface Shape {
  $ref?: string;
  type?: string | string[];
  description?: string;
  format?: string;
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
}

export type SchemaBook = Record<string, Schema>;

export const nameIn = (ref: string) => ref.slice(ref.lastIndexOf('/') + 1);

const shapeOf = (schema?: Schema): Shape => (typeof schema === 'object' ? schema : {});
const choicesOf = (shape: Shape) => shape.anyOf ?? shape.oneOf ?? [];
const notNull = (schema: Schema) => shapeOf(schema).type !== 'null';

const merge = (base: Shape, over: Shape): Shape => ({
  ...base,
  ...over,
  properties: (over.properties ?? base.properties) && { ...over.properties, ...base.properties },
  required: [...(over.required ?? []), ...(base.required ?? [])],
});

/** One shape, without references, parts or a mere "or null". What is said nearest to the use wins. */
export function resolve(schema: Schema | undefined, book: SchemaBook): Shape {
  const { $ref, allOf = [], anyOf, oneOf, ...own } = shapeOf(schema);
  const choices = (anyOf ?? oneOf ?? []).filter(notNull);
  const parts = [$ref ? book[nameIn($ref)] : undefined, ...allOf, ...(choices.length === 1 ? choices : [])];
  const bases = parts.flatMap((part) => (part ? [resolve(part, book)] : []));
  return [...bases, choices.length > 1 ? { ...own, anyOf: choices } : own].reduce(merge);
}

/** "list of Run", "string or null". Only objects go by their names, which also ends any recursion. */
export function typeName(schema: Schema | undefined, book: SchemaBook): string {
  const shape = shapeOf(schema);
  if (shape.$ref) {
    const name = nameIn(shape.$ref);
    const target = shapeOf(book[name]);
    const isObject = [target, ...choicesOf(target)].some(
      (part) => shapeOf(part).properties ?? shapeOf(part).$ref,
    );
    return isObject ? name : typeName(target, book);
  }
  if (shape.allOf) return typeName(shape.allOf[0], book);
  const word = (type: string) => {
    if (type === 'array') return `list of ${typeName(shape.items, book)}`;
    if (type === 'object' && typeof shape.additionalProperties === 'object')
      return `map of ${typeName(shape.additionalProperties, book)}`;
    return type === 'string' && shape.format === 'date-time' ? 'time' : type;
  };
  const words = shape.type
    ? [shape.type].flat().map(word)
    : choicesOf(shape).map((choice) => typeName(choice, book));
  return [...new Set(words)].join(' or ') || 'any';
}

/** What a list or a map holds, or else the shape itself. */
export function innermost(schema: Schema | undefined, book: SchemaBook): Shape {
  const shape = resolve(schema, book);
  const held = shape.items ?? (shape.properties ? undefined : shape.additionalProperties);
  return typeof held === 'object' ? innermost(held, book) : shape;
}

/** The forms that a value may take, where some have fields of their own. */
export function variantsOf(shape: Shape, book: SchemaBook): Schema[] {
  const choices = choicesOf(shape).filter(notNull);
  return choices.some((choice) => innermost(choice, book).properties) ? choices : [];
}

/** The only values that are allowed, if there are few. */
export function valuesOf(shape: Shape): unknown[] {
  if ('const' in shape) return [shape.const];
  const choices = choicesOf(shape).map((choice) => valuesOf(shapeOf(choice)));
  const values = shape.enum ?? (choices.every((some) => some.length > 0) ? choices.flat() : []);
  return values.filter((value) => value !== null);
}

/** A value with just the required fields. Texts are their field's name in capitals. */
export function sampleOf(schema: Schema | undefined, book: SchemaBook, name = 'value', depth = 0): unknown {
  const shape = resolve(schema, book);
  const [allowed] = valuesOf(shape);
  const [first] = choicesOf(shape);
  if (allowed !== undefined) return allowed;
  if (depth > 6) return null;
  if (first !== undefined && !shape.type) return sampleOf(first, book, name, depth + 1);
  switch ([shape.type].flat()[0]) {
    case 'object': {
      const all = Object.entries(shape.properties ?? {});
      const required = all.filter(([field]) => shape.required?.includes(field));
      // A body of nothing would show nothing.
      const shown = required.length === 0 && depth === 0 ? all.slice(0, 1) : required;
      return Object.fromEntries(
        shown.map(([field, inner]) => [field, sampleOf(inner, book, field, depth + 1)]),
      );
    }
    case 'array':
      return [sampleOf(shape.items, book, name, depth + 1)];
    case 'integer':
    case 'number':
      return Math.max(1, shape.minimum ?? 1);
    case 'boolean':
      return true;
    default:
      return shape.format === 'date-time' ? new Date().toISOString() : name.toUpperCase();
  }
}
