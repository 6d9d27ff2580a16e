// The workspace's own settings, which are one definition.
import { useQuery } from '@tanstack/react-query';

import { useAgents } from '../../agents/queries';
import { BUILT_IN, useModels } from '../../api/models';
import { type Body, definitionQuery, useDefinitions } from '../../definitions/hooks';

export const WORKSPACE = 'default';

/** Its data is null until something is first saved. */
export function useWorkspace() {
  const listed = useDefinitions('workspace');
  const exists = Boolean(listed.data?.length);
  const saved = useQuery({ ...definitionQuery('workspace', WORKSPACE), enabled: exists });
  return exists || saved.data ? saved : { ...listed, data: listed.data && null };
}

/** The hosted models that agents are set to, and that these settings give no price. */
export function useUnpriced({ auto, models: rates }: Body<'workspace'>): string[] {
  const agents = useAgents().data ?? [];
  const current = useModels().data?.auto;
  const used = agents.filter(({ state }) => state !== 'archived').map(({ model }) => model);
  const hosted = [auto ?? current ?? 'auto', ...used].filter(
    (model) => /\/./.test(model) && !model.startsWith(`${BUILT_IN}/`),
  );
  return [...new Set(hosted)].filter((model) => !rates?.[model]?.price);
}
