// Where each kind of definition has its page, and who may change it.
import type { Schemas } from '../api/client';
import type { Scope } from '../api/session';
import type { Kind } from './hooks';

export type DefinitionKey = Schemas['DefinitionKey'];

export function pageOf({ kind, name }: DefinitionKey): string | undefined {
  const pages: Record<string, string> = {
    agent: `/agents/${name}`,
    alert_rules: '/settings/alerts',
    event_stream: `/settings/event-streams/${name}`,
    catalog: `/catalogs/${name}`,
    journey: `/journeys/${name}`,
    knowledge_source: `/knowledge/${name}`,
    brand: `/settings/brands/${name}`,
    channel: `/settings/channels/${name}`,
    channel_identity: `/settings/channel-identities/${name}`,
    chat_settings: '/settings/chat',
    workflow: `/workflows/${name}`,
    trigger: `/triggers/${name}`,
    delivery_rules: '/settings/delivery-rules',
    content_block: `/settings/content-blocks/${name}`,
    provider: `/settings/providers/${name}`,
    segment: `/segments/${name}`,
    subscription_group: `/settings/subscription-groups/${name}`,
    single_sign_on: '/settings/single-sign-on',
    standard: `/standards/${name}`,
    test_set: `/test-sets/${name}`,
    tool: `/tools/${name}`,
    credential: `/settings/credentials/${name}`,
    workspace: '/settings/models',
  };
  return pages[kind];
}

export function scopeToWrite(kind: Kind): Scope {
  if (kind === 'catalog') return 'catalogs:write';
  return [
    'provider',
    'credential',
    'workspace',
    'channel',
    'channel_identity',
    'delivery_rules',
    'chat_settings',
    'single_sign_on',
    'alert_rules',
    'event_stream',
  ].includes(kind)
    ? 'settings:write'
    : 'definitions:write';
}
