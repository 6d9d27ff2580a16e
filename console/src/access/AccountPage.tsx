import { Button, Group, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';

import { api, type Schemas, unwrap } from '../api/client';
import { queryClient } from '../api/queries';
import { sessionQuery, useSession } from '../api/session';
import { notify } from '../ui/notify';
import { Page, Section } from '../ui/Page';
import { ErrorAlert } from '../ui/states';
import { PasswordField } from './PasswordField';
import { useWaysIn } from './queries';
import { withArticle } from './roles';
import { useSubmit } from './useSubmit';

type Me = Schemas['Me'];

export function AccountPage() {
  const me = useSession();
  const hasPasswords = useWaysIn()?.passwords !== false;
  if (!me?.role) return null;
  return (
    <Page
      title="Your account"
      description={`You sign in as ${me.email}, and are ${withArticle(me.role)}.`}
      width="narrow"
    >
      <NameForm me={me} />
      {hasPasswords && <PasswordForm me={me} />}
    </Page>
  );
}

function NameForm({ me }: { me: Me }) {
  const form = useForm({ initialValues: { name: me.name } });
  const submit = useSubmit(form, async (body) => {
    queryClient.setQueryData(sessionQuery.queryKey, await unwrap(api.PUT('/account/name', { body })));
    notify('Your name is saved.');
  });
  return (
    <Section title="Profile" description="Versions and the audit log credit you by this name.">
      <Stack component="form" onSubmit={submit.onSubmit} maw={360}>
        <TextInput
          label="Name"
          autoComplete="name"
          required
          withAsterisk={false}
          {...form.getInputProps('name')}
        />
        <ErrorAlert error={submit.error} />
        <Group>
          <Button type="submit" loading={submit.pending} disabled={form.values.name.trim() === me.name}>
            Save name
          </Button>
        </Group>
      </Stack>
    </Section>
  );
}

function PasswordForm({ me }: { me: Me }) {
  const form = useForm({ initialValues: { current_password: '', password: '' } });
  const submit = useSubmit(form, async (body) => {
    queryClient.setQueryData(sessionQuery.queryKey, await unwrap(api.PUT('/account/password', { body })));
    form.reset();
    notify('Your password is saved, and you are signed out everywhere else.');
  });
  const description = me.has_password
    ? 'Changing it signs you out everywhere else.'
    : 'You have none yet. With one, you can also sign in by your email address.';
  return (
    <Section title="Password" description={description}>
      <Stack component="form" onSubmit={submit.onSubmit} maw={360}>
        {/* Tells a password manager which account this is. */}
        <input hidden readOnly autoComplete="username" value={me.email ?? ''} />
        {me.has_password && (
          <PasswordField label="Current password" {...form.getInputProps('current_password')} />
        )}
        <PasswordField isNew label="New password" {...form.getInputProps('password')} />
        <ErrorAlert error={submit.error} />
        <Group>
          <Button type="submit" loading={submit.pending} disabled={!form.values.password}>
            {me.has_password ? 'Change password' : 'Set password'}
          </Button>
        </Group>
      </Stack>
    </Section>
  );
}
