// The server's OpenAPI document, as far as the reference reads it.
import { useQuery } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';
import type { Schema, SchemaBook } from './schema';

export type Content = Record<string, { schema?: Schema }>;

export interface Parameter {
  name: string;
  in: 'path' | 'query' | 'header';
  required?: boolean;
  description?: string;
  schema: Schema;
}

export interface Answer {
  description?: string;
  content?: Content;
}

interface Operation {
  operationId: string;
  summary: string;
  description?: string;
  tags: string[];
  /** Empty where anyone may call. */
  security: { key: string[] }[];
  parameters?: Parameter[];
  requestBody?: { content: Content };
  responses: Record<string, Answer & { $ref?: string }>;
}

interface OpenApi {
  info: { version: string };
  tags: { name: string; description: string }[];
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: SchemaBook; responses: Record<string, Answer> };
}

export interface Route extends Operation {
  method: string;
  path: string;
}

export interface Reference {
  version: string;
  sections: { name: string; description: string; routes: Route[] }[];
  schemas: SchemaBook;
  /** What every route may answer, by the name that it has in the document. */
  failures: Record<string, Answer>;
}

function arrange({ info, tags, paths, components }: OpenApi): Reference {
  const routes = Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
    })),
  );
  return {
    version: info.version,
    sections: tags.map((tag) => ({
      ...tag,
      routes: routes.filter((route) => route.tags.includes(tag.name)),
    })),
    schemas: components.schemas,
    failures: components.responses,
  };
}

export function useReference() {
  return useQuery({
    queryKey: ['openapi'],
    queryFn: async () => arrange((await unwrap(api.GET('/openapi.json'))) as unknown as OpenApi),
    staleTime: Infinity,
  });
}

/** The bodies of definitions. No route refers to them, since a route's `body` may be of any kind. */
export const definitionBodies = ({ schemas }: Reference) =>
  Object.keys(schemas).filter((name) => name.endsWith('Spec'));
