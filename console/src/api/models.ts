import { useQuery } from '@tanstack/react-query';

import { api, unwrap } from './client';

export const BUILT_IN = 'built-in';

/** What `auto` stands for, and each model's credits and price. */
export function useModels() {
  return useQuery({ queryKey: ['definitions', 'models'], queryFn: () => unwrap(api.GET('/models')) });
}

/** The models that a provider lists. Reading them calls it. */
export function useProviderModels(name: string, enabled: boolean) {
  return useQuery({
    queryKey: ['provider-models', name],
    queryFn: () => unwrap(api.GET('/providers/{name}/models', { params: { path: { name } } })),
    enabled,
    staleTime: 300_000,
    retry: false,
  });
}
