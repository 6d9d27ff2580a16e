// The workspace's own settings, which are one definition.
import { useAgents } from '../../agents/queries';
import { BUILT_IN, useModels } from '../../api/models';
import type { Body } from '../../definitions/hooks';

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
