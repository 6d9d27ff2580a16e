// A real run of the unsaved draft, followed until it ends.
import { useMutation, useQuery } from '@tanstack/react-query';

import { api, idempotencyKey, type Schemas, unwrap } from '../../api/client';
import type { AgentBody, Values } from '../agent';

const hasEnded = ({ state }: Schemas['Run']) => state !== 'queued' && state !== 'running';

export function useTrial(name: string) {
  const start = useMutation({
    meta: { inlineError: true },
    mutationFn: (body: { body: AgentBody; input: Values }) => {
      const params = { path: { name }, header: { 'Idempotency-Key': idempotencyKey() } };
      return unwrap(api.POST('/agents/{name}/preview', { params, body }));
    },
  });

  const id = start.data?.id;
  const followed = useQuery({
    queryKey: ['trial', id],
    enabled: id !== undefined,
    staleTime: Infinity,
    async queryFn({ signal }) {
      const params = { path: { id: id ?? '' }, query: { wait: '20s' } };
      for (;;) {
        const run = await unwrap(api.GET('/runs/{id}', { params, signal }));
        if (hasEnded(run)) return run;
      }
    },
  });

  return {
    start: start.mutate,
    /** What was last tried. */
    tried: start.variables,
    running: start.isPending || followed.isLoading,
    run: followed.data,
    error: start.error ?? followed.error,
  };
}
