import { useQuery } from '@tanstack/react-query';

import { api, unwrap } from './client';

export const BUILT_IN = 'built-in';

/** What `auto` stands for, and each model's credits and price. */
export function useModels() {
  return useQuery({ queryKey: ['definitions', 'models'], queryFn: () => unwrap(api.GET('/models')) });
}
