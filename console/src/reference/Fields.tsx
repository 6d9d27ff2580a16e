// A schema as a list of fields. What is nested is read only when it is opened, since a schema may hold itself.
import { Code, Group, Text, UnstyledButton } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { IconChevronRight } from '@tabler/icons-react';

import { formatNumber, formatValue } from '../ui/format';
import { WithCode } from '../ui/values';
import classes from './reference.module.css';
import {
  innermost,
  resolve,
  type Schema,
  type SchemaBook,
  type Shape,
  typeName,
  valuesOf,
  variantsOf,
} from './schema';

/** The document's prose, whose only markup is `code`. */
export function Prose({ text }: { text?: string }) {
  if (!text) return null;
  return (
    <Text c="dimmed">
      <WithCode text={text} />
    </Text>
  );
}

function rulesOf({ minimum, maximum, maxLength, default: usual }: Shape): string {
  const rules = [
    maximum !== undefined &&
      (minimum === undefined
        ? `up to ${formatNumber(maximum)}`
        : `${formatNumber(minimum)} to ${formatNumber(maximum)}`),
    maxLength !== undefined && `up to ${formatNumber(maxLength)} characters`,
    usual != null && `${JSON.stringify(usual)} when absent`,
  ];
  return rules.filter(Boolean).join(' · ');
}

interface FieldProps {
  name: string;
  schema: Schema;
  book: SchemaBook;
  required?: boolean;
  description?: string;
  /** In an answer nearly every field is always there, so the others are marked instead. */
  answer?: boolean;
}

export function Field({ name, schema, book, required, description, answer }: FieldProps) {
  const [opened, { toggle }] = useDisclosure();
  const shape = resolve(schema, book);
  const inner = innermost(schema, book);
  const values = valuesOf(inner);
  const nested = inner.properties ? 'Fields' : variantsOf(inner, book).length > 0 && 'Forms';
  return (
    <li className={classes.field}>
      <Group gap="0 8px" align="baseline">
        <span className={classes.name}>{name}</span>
        <Text span size="xs" c="dimmed">
          {[typeName(schema, book), rulesOf(shape)].filter(Boolean).join(' · ')}
        </Text>
        {(answer ? required === false : required) && (
          <Text span size="xs" c="var(--mantine-color-yellow-text)">
            {answer ? 'may be absent' : 'required'}
          </Text>
        )}
      </Group>
      <Prose text={description ?? shape.description} />
      {values.length > 0 && (
        <Group gap={4} mt={4}>
          {values.map(formatValue).map((value) => (
            <Code key={value}>{value}</Code>
          ))}
        </Group>
      )}
      {nested && (
        <UnstyledButton
          className={classes.unfold}
          aria-expanded={opened}
          aria-label={`${nested} of ${name}`}
          onClick={toggle}
        >
          <IconChevronRight size={12} aria-hidden />
          {nested}
        </UnstyledButton>
      )}
      {opened && <Fields schema={inner} book={book} answer={answer} />}
    </li>
  );
}

export function Fields({ schema, book, answer }: { schema?: Schema; book: SchemaBook; answer?: boolean }) {
  const shape = innermost(schema, book);
  const fields = Object.entries(shape.properties ?? {});
  const variants = variantsOf(shape, book);
  if (fields.length + variants.length === 0) return <Prose text={shape.description} />;
  return (
    <ul className={classes.fields}>
      {fields.map(([name, inner]) => (
        <Field
          key={name}
          name={name}
          schema={inner}
          book={book}
          answer={answer}
          required={shape.required?.includes(name) ?? false}
        />
      ))}
      {variants.map((variant, index) => (
        <Field
          key={index}
          name={variantName(resolve(variant, book)) ?? `form ${index + 1}`}
          schema={variant}
          answer={answer}
          book={book}
        />
      ))}
    </ul>
  );
}

/** "type: reply", for a form that one of its fields tells from the others. */
function variantName({ properties = {} }: Shape): string | undefined {
  const [name, tag] =
    Object.entries(properties).find(([, field]) => typeof field === 'object' && 'const' in field) ?? [];
  return name && `${name}: ${formatValue((tag as Shape).const)}`;
}
