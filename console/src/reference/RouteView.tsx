import { Badge, Code, Group, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';

import { SCOPES } from '../access/roles';
import type { Scope } from '../api/session';
import { TextLink } from '../ui/links';
import { TextView } from '../ui/values';
import { curlFor } from './curl';
import type { Content, Reference, Route } from './document';
import { Field, Fields, Prose } from './Fields';
import classes from './reference.module.css';
import { nameIn, type SchemaBook, typeName } from './schema';

const COLORS: Record<string, string> = {
  GET: 'blue',
  POST: 'green',
  PUT: 'yellow',
  PATCH: 'yellow',
  DELETE: 'red',
};
const PLACES = { path: 'In the path', query: 'In the query', header: 'Headers' };

export function Method({ method }: { method: string }) {
  return (
    <Badge color={COLORS[method]} className={classes.method}>
      {method}
    </Badge>
  );
}

export function Topic({ title, note, children }: { title: string; note?: string; children: ReactNode }) {
  return (
    <Stack component="section" aria-label={title} gap={6}>
      <Group gap={8} align="baseline">
        <Title order={3}>{title}</Title>
        {note && (
          <Text size="xs" c="dimmed" className={classes.path}>
            {note}
          </Text>
        )}
      </Group>
      {children}
    </Stack>
  );
}

interface PayloadProps {
  title: string;
  content?: Content;
  book: SchemaBook;
  answer?: boolean;
}

function Payload({ title, content = {}, book, answer }: PayloadProps) {
  const json = content['application/json'];
  return (
    <Topic
      title={title}
      note={json ? typeName(json.schema, book) : Object.keys(content).join(', ') || 'No body'}
    >
      <Fields schema={(json ?? Object.values(content)[0])?.schema} book={book} answer={answer} />
    </Topic>
  );
}

function Access({ route: { security } }: { route: Route }) {
  const scopes = security[0]?.key;
  if (!scopes?.length)
    return <Text c="dimmed">{scopes ? 'Any key or session may call it.' : 'It needs no key.'}</Text>;
  return scopes.map((scope) => (
    <Text key={scope} c="dimmed">
      Needs the scope <Code>{scope}</Code> ({SCOPES[scope as Scope].toLowerCase()}).
    </Text>
  ));
}

export function RouteView({ route, reference }: { route: Route; reference: Reference }) {
  const { schemas: book, failures, sections } = reference;
  const section = sections.find(({ name }) => route.tags.includes(name));
  const answers = Object.entries(route.responses);
  return (
    <>
      <Stack gap={8}>
        <Title order={2} fz="lg">
          {route.summary}
        </Title>
        <Group gap={8} wrap="nowrap">
          <Method method={route.method} />
          <span className={classes.path}>{route.path}</span>
        </Group>
        <Prose text={route.description} />
        <Prose text={section && `${section.name}: ${section.description}`} />
        <Access route={route} />
      </Stack>
      <TextView label="Example request" text={curlFor(route, book, location.origin)} mono />
      {Object.entries(PLACES).map(([place, title]) => {
        const parameters = route.parameters?.filter((parameter) => parameter.in === place) ?? [];
        return (
          parameters.length > 0 && (
            <Topic key={place} title={title}>
              <ul className={classes.fields}>
                {parameters.map((parameter) => (
                  <Field key={parameter.name} {...parameter} book={book} />
                ))}
              </ul>
            </Topic>
          )
        );
      })}
      {route.requestBody && <Payload title="Body" content={route.requestBody.content} book={book} />}
      {answers.map(
        ([status, { $ref, content }]) =>
          !$ref && <Payload key={status} title={`Answer ${status}`} content={content} answer book={book} />,
      )}
      <Topic title="Errors">
        {answers.map(
          ([status, { $ref }]) =>
            $ref && <Prose key={status} text={`\`${status}\` ${failures[nameIn($ref)]?.description}`} />,
        )}
        <TextLink to="/reference">Every error has the same shape</TextLink>
      </Topic>
    </>
  );
}
