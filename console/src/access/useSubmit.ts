import type { UseFormReturnType } from '@mantine/form';
import { useMutation } from '@tanstack/react-query';
import type { SyntheticEvent } from 'react';

import { ApiError } from '../api/client';
import { capitalize } from '../ui/format';

/** Sends a form. A fault that the server finds in one field shows at that field; any other is `error`. */
export function useSubmit<Values extends object>(
  form: UseFormReturnType<Values>,
  send: (values: Values) => Promise<unknown>,
) {
  const fieldFault = (error: unknown) =>
    error instanceof ApiError ? error.problems.find(({ path }) => (path[0] ?? '') in form.values) : undefined;
  const mutation = useMutation({
    mutationFn: send,
    // Passwords and keys leave memory with their form.
    gcTime: 0,
    onError(error) {
      const fault = fieldFault(error);
      if (fault) form.setFieldError(fault.path.join('.'), capitalize(fault.message));
    },
  });
  return {
    onSubmit(event: SyntheticEvent) {
      event.preventDefault();
      form.onSubmit((values) => mutation.mutate(values))();
    },
    pending: mutation.isPending,
    error: fieldFault(mutation.error) ? null : mutation.error,
  };
}
