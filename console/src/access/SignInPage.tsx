import { Button, Code, Divider, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';

import { api, unwrap } from '../api/client';
import { useSearchParams } from '../ui/search';
import { ErrorAlert } from '../ui/states';
import { Doorway } from './Doorway';
import { useEnter } from './entering';
import { PasswordField } from './PasswordField';
import { ProviderButton } from './ProviderButton';
import { useWaysIn } from './queries';
import { useSubmit } from './useSubmit';

export function SignInPage() {
  const [{ next }] = useSearchParams();
  const { provider, passwords = true } = useWaysIn() ?? {};

  const footer = (
    <>
      Forgot your password? Ask an admin for a reset link.
      <br />
      First time here? Open the link that <Code>errand serve</Code> printed.
      <br />
      In the demo? Start <Code>errand demo</Code> again for a new link.
    </>
  );
  return (
    <Doorway title="Sign in" footer={provider ? 'No access yet? Ask an admin for an invitation.' : footer}>
      {provider && <ProviderButton provider={provider} next={next} />}
      {provider && passwords && <Divider label="or" />}
      {passwords && <PasswordForm next={next} isMain={!provider} />}
    </Doorway>
  );
}

function PasswordForm({ next, isMain }: { next?: string; isMain: boolean }) {
  const enter = useEnter(next);
  const form = useForm({ initialValues: { email: '', password: '' } });
  const submit = useSubmit(form, (body) => unwrap(api.POST('/session', { body })).then(enter));
  return (
    <Stack component="form" onSubmit={submit.onSubmit}>
      <TextInput
        label="Email"
        inputMode="email"
        autoComplete="username"
        autoCapitalize="none"
        autoFocus={isMain}
        required
        withAsterisk={false}
        {...form.getInputProps('email')}
      />
      <PasswordField label="Password" {...form.getInputProps('password')} />
      <ErrorAlert error={submit.error} />
      <Button type="submit" variant={isMain ? undefined : 'default'} loading={submit.pending} mt={4}>
        Sign in
      </Button>
    </Stack>
  );
}
