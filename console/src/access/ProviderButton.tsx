import { Button } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';
import { ErrorAlert } from '../ui/states';

/** Leaves for the OpenID Connect provider, to come back signed in at `next`. */
export function ProviderButton({ provider, next }: { provider: string; next?: string }) {
  const start = useMutation({
    mutationFn: () => unwrap(api.POST('/sign-on/start', { body: { next } })),
    onSuccess: ({ url }) => location.assign(url),
    meta: { inlineError: true },
  });
  return (
    <>
      <Button loading={start.isPending} onClick={() => start.mutate()}>
        Continue with {provider}
      </Button>
      <ErrorAlert error={start.error} />
    </>
  );
}
