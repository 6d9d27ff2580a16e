// The values that a step can read: the person's, and those that earlier steps leave in the context.
import { useQueries } from '@tanstack/react-query';

import { fieldsOf, readShape } from '../../agents/shape';
import { definitionQuery, usePublishedNames } from '../../definitions/hooks';
import type { FieldKind, FilterField } from '../../filters/operators';
import type { Step } from '../journey';
import { linksOf, upstream } from '../links';

const KINDS: Record<string, FieldKind> = {
  boolean: 'boolean',
  number: 'number',
  integer: 'number',
  list: 'json',
  custom: 'json',
};
const kindOf = (schema: unknown) => KINDS[readShape(schema).type] ?? 'string';

/** An answer with fields is read by its fields. */
function answerFields(name: string, output: unknown): FilterField[] {
  const fields = fieldsOf(output);
  if (!fields) return [{ name, kind: kindOf(output) }];
  return Object.entries(fields).map(([field, schema]) => ({
    name: `${name}.${field}`,
    kind: kindOf(schema),
  }));
}

export function useKnown(steps: Step[], id: string): FilterField[] {
  const before = upstream(linksOf(steps), id);
  const earlier = steps.filter((step) => step.id !== id && before.has(step.id));
  const agents = usePublishedNames('agent').filter((name) =>
    earlier.some((step) => step.type === 'agent' && step.agent === name),
  );
  const read = useQueries({ queries: agents.map((name) => definitionQuery('agent', name)) });

  const fields = earlier.flatMap((step): FilterField[] => {
    if (step.type === 'agent' && step.save_as) {
      return answerFields(
        `context.${step.save_as}`,
        read[agents.indexOf(step.agent)]?.data?.published_body?.output,
      );
    }
    if (step.type !== 'context') return [];
    return Object.keys(step.set ?? {}).map((name) => ({
      name: `context.${name}`,
      kind: step.types?.[name] ?? 'string',
    }));
  });
  return [...new Map(fields.map((field) => [field.name, field])).values()];
}

const PERSON = [
  'first_name',
  'last_name',
  'email_address',
  'phone_number',
  'city',
  'country',
  'language',
  'user_id',
];

/** For completion in Liquid. */
export function liquidValues(known: FilterField[]): [path: string, source: string][] {
  return [
    ...known.map(({ name }): [string, string] => [name, 'earlier step']),
    ...PERSON.map((name): [string, string] => [`\${${name}}`, 'person']),
  ];
}
