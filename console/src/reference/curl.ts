import type { Route } from './document';
import { sampleOf, type SchemaBook } from './schema';

const JSON_TYPE = 'application/json';

const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** The least that a route takes, with capitals where the caller's own values go. */
export function curlFor(route: Route, book: SchemaBook, origin: string): string {
  const path = route.path.replace(/\{(\w+)\}/g, (_, name: string) => name.toUpperCase());
  const required = (route.parameters ?? []).filter(
    (parameter) => parameter.in === 'query' && parameter.required,
  );
  const query = new URLSearchParams(
    required.map(({ name, schema }) => [name, String(sampleOf(schema, book, name))]),
  ).toString();
  const words = [
    `curl ${route.method === 'GET' ? '' : `-X ${route.method} `}${quoted(origin + path + (query && `?${query}`))}`,
  ];

  if (route.security.length > 0) words.push('-H "Authorization: Bearer $ERRAND_KEY"');
  else if (route.method !== 'GET') words.push(`-H 'X-Requested-With: errand'`);

  const [type, body] = Object.entries(route.requestBody?.content ?? {})[0] ?? [];
  if (type === JSON_TYPE) {
    words.push(
      `-H 'Content-Type: ${type}'`,
      `-d ${quoted(JSON.stringify(sampleOf(body?.schema, book), null, 2).replaceAll('\n', '\n  '))}`,
    );
  } else if (type) {
    words.push(`-H 'Content-Type: ${type}'`, '--data-binary @FILE');
  }

  const answered = Object.keys(route.responses['200']?.content ?? {});
  if (answered.includes('text/event-stream')) words.push('--no-buffer');
  else if (answered.length > 0 && !answered.includes(JSON_TYPE)) words.push('-o FILE');
  return words.join(' \\\n  ');
}
