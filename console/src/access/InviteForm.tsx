import { Radio, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';

import { api, type Schemas, unwrap } from '../api/client';
import { capitalize, formatDate } from '../ui/format';
import { ErrorAlert } from '../ui/states';
import { FormButtons } from './FormButtons';
import { refreshed } from './queries';
import { ROLES, withArticle } from './roles';
import { showOnce } from './ShownOnce';
import { useSubmit } from './useSubmit';

export async function invite({ email, role }: Schemas['Invite']) {
  const link = await unwrap(api.POST('/invitations', { body: { email, role } })).then(refreshed);
  showOnce('Send this invitation', {
    label: 'Invitation link',
    secret: link.url,
    about: (
      <>
        Pass this link to <b>{email}</b>. Whoever opens it joins as {withArticle(role)}. It works once, until{' '}
        {formatDate(link.expires_at)}.
      </>
    ),
  });
}

export function InviteForm() {
  const form = useForm<Schemas['Invite']>({ initialValues: { email: '', role: 'editor' } });
  const submit = useSubmit(form, invite);
  return (
    <Stack component="form" onSubmit={submit.onSubmit}>
      <TextInput
        label="Email"
        description="They sign in with it. You get a link to send them."
        inputMode="email"
        autoCapitalize="none"
        data-autofocus
        required
        withAsterisk={false}
        {...form.getInputProps('email')}
      />
      <Radio.Group label="Role" {...form.getInputProps('role')}>
        <Stack gap="sm" mt={8}>
          {Object.entries(ROLES).map(([role, about]) => (
            <Radio key={role} value={role} label={capitalize(role)} description={about} />
          ))}
        </Stack>
      </Radio.Group>
      <ErrorAlert error={submit.error} />
      <FormButtons action="Create invitation" pending={submit.pending} />
    </Stack>
  );
}
