// Reading and changing definitions of any kind.
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, queryOptions, useMutation, useQuery } from '@tanstack/react-query';

import { allPages, api, type Problem, type Schemas, unwrap } from '../api/client';
import { refresh } from '../api/live';
import { queryClient } from '../api/queries';

interface Bodies {
  agent: Schemas['AgentSpec'];
  alert_rules: Schemas['AlertRulesSpec'];
  brand: Schemas['BrandSpec'];
  catalog: Schemas['CatalogSpec'];
  channel: Schemas['ChannelSpec'];
  channel_identity: Schemas['ChannelIdentitySpec'];
  chat_settings: Schemas['ChatSettingsSpec'];
  content_block: Schemas['ContentBlockSpec'];
  credential: Schemas['CredentialSpec'];
  delivery_rules: Schemas['DeliveryRulesSpec'];
  event_stream: Schemas['EventStreamSpec'];
  journey: Schemas['JourneySpec'];
  knowledge_source: Schemas['KnowledgeSpec'];
  provider: Schemas['ProviderSpec'];
  segment: Schemas['SegmentSpec'];
  single_sign_on: Schemas['SignOnSpec'];
  standard: Schemas['StandardSpec'];
  subscription_group: Schemas['GroupSpec'];
  test_set: Schemas['TestSetSpec'];
  tool: Schemas['ToolSpec'];
  trigger: Schemas['TriggerSpec'];
  workflow: Schemas['WorkflowSpec'];
  workspace: Schemas['WorkspaceSpec'];
}

export type Kind = keyof Bodies;
export type Body<K extends Kind> = Bodies[K];
export type Definition<K extends Kind> = Omit<Schemas['Definition'], 'body' | 'published_body'> & {
  body: Body<K>;
  published_body: Body<K> | null;
};

const PATH = '/definitions/{kind}/{name}';
const at = (kind: Kind, name: string) => ({ path: { kind, name } });
const typed = <K extends Kind>(answer: Schemas['Definition']) => answer as unknown as Definition<K>;

export function definitionQuery<K extends Kind>(kind: K, name: string) {
  return queryOptions({
    queryKey: ['definitions', 'one', kind, name],
    queryFn: async ({ signal }) => typed<K>(await unwrap(api.GET(PATH, { params: at(kind, name), signal }))),
  });
}

export function useDefinition<K extends Kind>(kind: K, name: string) {
  return useQuery(definitionQuery(kind, name));
}

/** `archived` lists those too. */
export function useDefinitions(kind: Kind, { archived = false } = {}) {
  return useQuery({
    queryKey: ['definitions', 'list', kind, archived],
    queryFn: () =>
      allPages((page) => unwrap(api.GET('/definitions', { params: { query: { kind, archived, ...page } } }))),
  });
}

/** Those that another definition can refer to. */
export function usePublishedNames(kind: Kind): string[] {
  const all = useDefinitions(kind).data ?? [];
  return all.filter(({ published }) => published != null).map(({ name }) => name);
}

/** Newest first. */
export function useVersions(kind: Kind, name: string) {
  return useQuery({
    queryKey: ['definitions', 'versions', kind, name],
    queryFn: () =>
      allPages((page) => unwrap(api.GET(`${PATH}/versions`, { params: { ...at(kind, name), query: page } }))),
  });
}

/** Takes a change's answer as the definition, and has everything else that shows it read again. */
async function changed<K extends Kind>(
  kind: K,
  call: Promise<Schemas['Definition']>,
): Promise<Definition<K>> {
  const definition = typed<K>(await call);
  queryClient.setQueryData(definitionQuery(kind, definition.name).queryKey, definition);
  void refresh('definitions');
  return definition;
}

export interface Save<K extends Kind> {
  name: string;
  body: Body<K>;
  /** The latest version that the person saw, or 0 for a new definition. A newer one is a 409. */
  after: number;
  publish?: boolean;
}

/** Its errors are for the form to show. */
export function useSaveDefinition<K extends Kind>(kind: K) {
  return useMutation({
    meta: { inlineError: true },
    mutationFn: ({ name, ...body }: Save<K>) =>
      changed(kind, unwrap(api.PUT(PATH, { params: at(kind, name), body }))),
  });
}

/** Its errors are for the dialog to show. */
export function usePublish<K extends Kind>(kind: K, name: string) {
  return useMutation({
    meta: { inlineError: true },
    mutationFn: (version: number) =>
      changed(kind, unwrap(api.POST(`${PATH}/publish`, { params: at(kind, name), body: { version } }))),
  });
}

/** Saves an old version as a new one, and publishes it. */
export function useRestore<K extends Kind>(kind: K, name: string) {
  return useMutation({
    mutationFn: (version: number) =>
      changed(kind, unwrap(api.POST(`${PATH}/restore`, { params: at(kind, name), body: { version } }))),
  });
}

/** Its errors are for the form to show. */
export function useDuplicate<K extends Kind>(kind: K, name: string) {
  return useMutation({
    meta: { inlineError: true },
    mutationFn: (copy: string) =>
      changed(kind, unwrap(api.POST(`${PATH}/duplicate`, { params: at(kind, name), body: { name: copy } }))),
  });
}

export function useSetState<K extends Kind>(kind: K) {
  return useMutation({
    mutationFn: ({ name, state }: { name: string; state: Schemas['DefinitionState'] }) =>
      changed(kind, unwrap(api.PUT(`${PATH}/state`, { params: at(kind, name), body: { state } }))),
  });
}

/** Gives a document both as a body and as YAML, with its problems, and saves nothing. */
export function check(
  kind: Kind,
  name: string,
  document: { body: Record<string, unknown> } | { yaml: string },
  signal?: AbortSignal,
) {
  return unwrap(api.POST('/definitions/check', { body: { kind, name, ...document }, signal }));
}

/** What would stop a body from being published, shortly after each change to it. */
export function useCheck<K extends Kind>(kind: K, name: string, body: Body<K>): Problem[] {
  const [text] = useDebouncedValue(JSON.stringify(body), 250);
  const checked = useQuery({
    queryKey: ['definitions', 'check', kind, name, text],
    queryFn: ({ signal }) => check(kind, name, { body: JSON.parse(text) as Body<K> }, signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return checked.data?.problems ?? [];
}
