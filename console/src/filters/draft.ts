// A filter as the builder holds it, which may be half made, and its translation to and from a document.
import type { Schemas } from '../api/client';
import { type FilterField, IS, type Operator, OPERATORS, operatorsFor } from './operators';

export type Filter = Schemas['Filter'];

export interface Rule {
  id: number;
  field: string;
  operator: Operator;
  /** As typed. An operator that takes one value reads the first. */
  values: string[];
}

export interface RuleGroup {
  id: number;
  match: 'all' | 'any' | 'none' | 'not all';
  parts: Part[];
}

export type Part = Rule | RuleGroup;

let lastId = 0;

export function newRule(field?: FilterField): Rule {
  return { id: ++lastId, field: field?.name ?? '', operator: operatorsFor(field)[0] ?? IS, values: [] };
}

export function newGroup(match: RuleGroup['match'], parts: Part[]): RuleGroup {
  return { id: ++lastId, match, parts };
}

export function rulesOf(part: Part): Rule[] {
  return 'parts' in part ? part.parts.flatMap(rulesOf) : [part];
}

export function isComplete({ field, operator, values }: Rule): boolean {
  return field !== '' && (operator.takes === 'nothing' || Boolean(values[0]?.trim()));
}

function toPart(filter: Filter): Part {
  if (typeof filter === 'string') throw new Error('The server reads the text form; the builder cannot.');
  if ('all' in filter) return newGroup('all', filter.all.map(toPart));
  if ('any' in filter) return newGroup('any', filter.any.map(toPart));
  if ('not' in filter) {
    const inner = toPart(filter.not);
    if ('parts' in inner && inner.match === 'all') return { ...inner, match: 'not all' };
    if ('parts' in inner && inner.match === 'any') return { ...inner, match: 'none' };
    return newGroup('none', [inner]);
  }
  const { field, op, value } = filter;
  const listed = Array.isArray(value);
  const operator = OPERATORS.find((other) => other.op === op && (other.takes === 'list') === listed) ?? IS;
  return { id: ++lastId, field, operator, values: [value ?? []].flat().map(String) };
}

export function fromDocument(document: Filter): RuleGroup {
  const part = toPart(document);
  return 'parts' in part ? part : newGroup('all', [part]);
}

/** Numbers and booleans go as such, so that the text form has no needless quotes. */
function typed(text: string): unknown {
  if (text === 'true' || text === 'false') return text === 'true';
  return Number.isFinite(Number(text)) && String(Number(text)) === text ? Number(text) : text;
}

/** A half-made rule goes without its value, and is refused. Left out, it would let more records through. */
export function toDocument(part: Part): Filter | undefined {
  if (!('parts' in part)) {
    const { field, operator } = part;
    if (operator.takes === 'nothing' || !isComplete(part)) return { field, op: operator.op };
    const values = part.values.map(typed);
    return { field, op: operator.op, value: operator.takes === 'list' ? values : values[0] };
  }
  const parts = part.parts.map(toDocument).filter((filter) => filter !== undefined);
  const joined = part.match === 'all' || part.match === 'not all' ? { all: parts } : { any: parts };
  const filter = parts.length > 1 ? joined : parts[0];
  return filter && (part.match === 'none' || part.match === 'not all') ? { not: filter } : filter;
}
