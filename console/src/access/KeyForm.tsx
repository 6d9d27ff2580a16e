import { Checkbox, Select, SimpleGrid, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';

import { api, API_ROOT, unwrap } from '../api/client';
import type { Scope } from '../api/session';
import { ErrorAlert } from '../ui/states';
import { TextView } from '../ui/values';
import { FormButtons } from './FormButtons';
import { refreshed } from './queries';
import { SCOPES } from './roles';
import { showOnce } from './ShownOnce';
import { useSubmit } from './useSubmit';

const LIFETIMES = [
  { value: 'never', label: 'Never' },
  { value: '7', label: 'In 7 days' },
  { value: '30', label: 'In 30 days' },
  { value: '90', label: 'In 90 days' },
  { value: '365', label: 'In a year' },
];

interface Choices {
  name: string;
  scopes: Scope[];
  days: string;
}

async function create({ name, scopes, days }: Choices) {
  const expires_at = days === 'never' ? null : new Date(Date.now() + Number(days) * 86_400_000).toISOString();
  const { secret, key } = await unwrap(api.POST('/keys', { body: { name, scopes, expires_at } })).then(
    refreshed,
  );
  const example = `curl ${location.origin}${API_ROOT}/session \\\n  -H "Authorization: Bearer $ERRAND_KEY"`;
  showOnce('Your new API key', {
    label: 'API key',
    secret,
    about: (
      <>
        Keep the key for <b>{key.name}</b> where you keep passwords, and send it with each request.
      </>
    ),
    children: <TextView label="An example request" text={example} mono />,
  });
}

export function KeyForm() {
  const form = useForm<Choices>({
    initialValues: { name: '', scopes: ['runs:start', 'runs:read'], days: 'never' },
  });
  const submit = useSubmit(form, create);
  return (
    <Stack component="form" onSubmit={submit.onSubmit}>
      <TextInput
        label="Name"
        placeholder="What will use it, such as Storefront"
        data-autofocus
        required
        withAsterisk={false}
        {...form.getInputProps('name')}
      />
      <Checkbox.Group label="What it may do" {...form.getInputProps('scopes')}>
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm" my={8}>
          {Object.entries(SCOPES).map(([scope, label]) => (
            <Checkbox key={scope} value={scope} label={label} description={scope} />
          ))}
        </SimpleGrid>
      </Checkbox.Group>
      <Select
        label="Expires"
        data={LIFETIMES}
        allowDeselect={false}
        w={180}
        {...form.getInputProps('days')}
      />
      <ErrorAlert error={submit.error} />
      <FormButtons action="Create key" pending={submit.pending} />
    </Stack>
  );
}
