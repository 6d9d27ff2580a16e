import { Button, Divider, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useRouteContext } from '@tanstack/react-router';

import { api, type Schemas, unwrap } from '../api/client';
import { ButtonLink } from '../ui/links';
import { ErrorAlert } from '../ui/states';
import { Doorway } from './Doorway';
import { useEnter } from './entering';
import { PasswordField } from './PasswordField';
import { ProviderButton } from './ProviderButton';
import { useWaysIn } from './queries';
import { withArticle } from './roles';
import { useSubmit } from './useSubmit';

type Offer = Schemas['LinkOffer'];

export function JoinPage() {
  const { token, offer } = useRouteContext({ from: '/join' });
  if (offer) return <JoinForm key={token} token={token} offer={offer} />;
  return (
    <Doorway
      title="This link no longer works"
      description="It has been used, has expired or was withdrawn. If you have an account, carry on. Otherwise, ask an admin for a new link."
    >
      <ButtonLink to="/" variant="default">
        Continue to Errand
      </ButtonLink>
    </Doorway>
  );
}

function wording({ purpose, role, made_by }: Offer, passwords: boolean) {
  if (purpose === 'first_admin') {
    const description = 'Make the first account. It is an admin, and can invite the rest of your team.';
    return { title: 'Welcome to Errand', description, action: 'Create account' };
  }
  if (purpose === 'invitation') {
    const description = `${made_by} invited you as ${withArticle(role)}.`;
    return { title: 'Join your team', description, action: 'Create account' };
  }
  if (!passwords) {
    return { title: 'Sign in by link', description: 'Passwords are switched off.', action: 'Sign in' };
  }
  return {
    title: 'Choose a new password',
    description: 'This signs you out everywhere else.',
    action: 'Save and sign in',
  };
}

function JoinForm({ token, offer }: { token: string; offer: Offer }) {
  const enter = useEnter();
  const form = useForm({ initialValues: { name: '', email: offer.email ?? '', password: '' } });
  const submit = useSubmit(form, (values) =>
    unwrap(api.POST('/links/use', { body: { token, ...values } })).then(enter),
  );
  const ways = useWaysIn();
  const passwords = ways?.passwords !== false;
  const provider = offer.purpose === 'invitation' && ways?.provider;
  const { title, description, action } = wording(offer, passwords);
  const isReset = offer.purpose === 'reset';

  if (provider && !passwords) {
    return (
      <Doorway title={title} description={`${description} Sign in as ${offer.email}.`}>
        <ProviderButton provider={provider} />
      </Doorway>
    );
  }
  return (
    <Doorway title={title} description={description}>
      {provider && <ProviderButton provider={provider} />}
      {provider && <Divider label="or" />}
      <Stack component="form" onSubmit={submit.onSubmit}>
        {!isReset && (
          <TextInput
            label="Your name"
            autoComplete="name"
            autoFocus
            required
            withAsterisk={false}
            {...form.getInputProps('name')}
          />
        )}
        <TextInput
          label="Email"
          inputMode="email"
          autoComplete="username"
          autoCapitalize="none"
          required
          withAsterisk={false}
          readOnly={offer.email != null}
          variant={offer.email == null ? 'default' : 'filled'}
          {...form.getInputProps('email')}
        />
        {passwords && (
          <PasswordField isNew label="Password" autoFocus={isReset} {...form.getInputProps('password')} />
        )}
        <ErrorAlert error={submit.error} />
        <Button type="submit" loading={submit.pending} mt={4}>
          {action}
        </Button>
      </Stack>
    </Doorway>
  );
}
