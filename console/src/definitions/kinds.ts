// Where each kind of definition has its page, and who may change it.
import type { Schemas } from '../api/client';
import type { Scope } from '../api/session';
import type { Kind } from './hooks';

export type DefinitionKey = Schemas['DefinitionKey'];

export function pageOf({ kind, name }: DefinitionKey): string | undefined {
  const pages: Record<string, string> = {
    agent: `/agents/${name}`,
    catalog: `/catalogs/${name}`,
    brand: `/settings/brands/${name}`,
    content_block: `/settings/content-blocks/${name}`,
    provider: `/settings/providers/${name}`,
    workspace: '/settings/models',
  };
  return pages[kind];
}

export function scopeToWrite(kind: Kind): Scope {
  if (kind === 'catalog') return 'catalogs:write';
  return ['provider', 'credential', 'workspace'].includes(kind) ? 'settings:write' : 'definitions:write';
}
