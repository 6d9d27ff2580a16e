import { useQuery } from '@tanstack/react-query';

import { api, unwrap } from './client';

export function useStatus() {
  return useQuery({ queryKey: ['status'], queryFn: () => unwrap(api.GET('/status')) });
}
