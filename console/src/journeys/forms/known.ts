// The values that a step can read: the person's, and those that earlier steps leave in the context.
import { useQueries } from '@tanstack/react-query';

import type { Values } from '../../agents/agent';
import { fieldsOf, readShape } from '../../agents/shape';
import { definitionQuery, usePublishedNames } from '../../definitions/hooks';
import type { FieldKind, FilterField } from '../../filters/operators';
import { useProfileFields } from '../../people/queries';
import { formatValue } from '../../ui/format';
import { isRecord } from '../../ui/values';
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

const choicesOf = (schema: unknown) =>
  isRecord(schema) && Array.isArray(schema.enum) ? schema.enum.map(formatValue) : undefined;

const fieldOf = (name: string, schema: unknown) => ({
  name,
  kind: kindOf(schema),
  choices: choicesOf(schema),
});

/** A value in the context, as `context.NAME`. */
export interface Known extends FilterField {
  source: 'entry' | 'earlier step';
}

export const fieldsOfSample = (root: string, sample: Values): FilterField[] =>
  Object.entries(sample).map(([name, value]) => ({
    name: `${root}.${name}`,
    kind: typeof value === 'object' ? 'json' : (KINDS[typeof value] ?? 'string'),
  }));

export const knownAtEntry = (context: Values): Known[] =>
  fieldsOfSample('context', context).map((field) => ({ ...field, source: 'entry' }));

/** An answer with fields is read by its fields. */
export function answerFields(name: string, output: unknown): FilterField[] {
  const fields = fieldsOf(output);
  if (!fields) return [fieldOf(name, output)];
  return Object.entries(fields).map(([field, schema]) => fieldOf(`${name}.${field}`, schema));
}

/** `context` is a sample of what people enter with. */
export function useKnown(steps: Step[], id: string, context: Values): Known[] {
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
  const all = [
    ...knownAtEntry(context),
    ...fields.map((field): Known => ({ ...field, source: 'earlier step' })),
  ];
  return [...new Map(all.map((field) => [field.name, field])).values()];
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

export const useAttributeNames = () => useProfileFields().data?.attributes.map(({ name }) => name) ?? [];

/** For completion in Liquid. */
export function useLiquidValues(known: Known[]): [path: string, source: string][] {
  const attributes = useAttributeNames();
  return [
    ...known.map(({ name, source }): [string, string] => [name, source]),
    ...PERSON.map((name): [string, string] => [`\${${name}}`, 'person']),
    ...attributes.map((name): [string, string] => [`custom_attribute.\${${name}}`, 'person']),
  ];
}
