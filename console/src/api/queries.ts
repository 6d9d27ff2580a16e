// The cache of answers, and what happens when any query or mutation fails.
import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';

import { notifyError } from '../ui/notify';
import { ApiError, hasStatus } from './client';
import type { Topic } from './live';

declare module '@tanstack/react-query' {
  interface Register {
    queryMeta: {
      /** Topics that refresh the query, besides the first word of its key. */
      topics?: Topic[];
    };
    mutationMeta: {
      /** The screen shows the error itself, so no notification does. */
      inlineError?: boolean;
    };
  }
}

export const SESSION_KEY = ['session'];

function noticeSignOut(error: Error) {
  if (hasStatus(error, 401)) void queryClient.invalidateQueries({ queryKey: SESSION_KEY });
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({
    onError(error, _variables, _result, mutation) {
      noticeSignOut(error);
      if (!mutation.meta?.inlineError && !mutation.options.onError) notifyError(error);
    },
  }),
  defaultOptions: {
    // A server on this machine answers while the browser believes that it is offline.
    queries: {
      networkMode: 'always',
      retry: (failures, error) =>
        failures < 2 && error instanceof ApiError && [0, 429, 502, 503].includes(error.status),
    },
    mutations: { networkMode: 'always' },
  },
});
