import { PasswordInput, Select, TagsInput, TextInput } from '@mantine/core';
import { IconKey } from '@tabler/icons-react';

import { unlessEmpty } from '../agents/agent';
import { same } from '../definitions/bodies';
import type { Body } from '../definitions/hooks';
import { errorAt } from '../definitions/problems';
import type { Collection } from '../settings/collection';
import { CollectionList } from '../settings/CollectionList';
import type { Form } from '../settings/edits';
import { ItemPage } from '../settings/ItemPage';
import { SecretField } from '../settings/SecretField';
import { Section } from '../ui/Page';

type Credential = Body<'credential'>;

const WAYS = {
  bearer: { label: 'Bearer token', secret: 'Token', start: {} },
  username: { label: 'User name and password', secret: 'Password', start: { username: '' } },
  header: { label: 'Key in a header', secret: 'Key', start: { header: 'X-Api-Key' } },
  token_url: {
    label: 'OAuth2 client credentials',
    secret: 'Client secret',
    start: { token_url: '', client_id: '' },
  },
};
const NONE = {
  username: undefined,
  header: undefined,
  token_url: undefined,
  client_id: undefined,
  scope: undefined,
};
const LINES = {
  username: 'User name',
  header: 'Header',
  token_url: 'Token address',
  client_id: 'Client id',
} as const;

const audience = ({ hosts, token_url }: Credential) => [hosts, token_url];

function Fields({ body, saved, change, problems, readOnly }: Form<'credential'>) {
  const way = (['username', 'header', 'token_url'] as const).find((key) => body[key] != null) ?? 'bearer';
  // A stored secret is sent only where it was saved for, so another place asks for it again.
  const set = (parts: Partial<Credential>) => {
    const moved =
      saved &&
      typeof body.secret !== 'string' &&
      !same(audience({ ...body, ...parts }), audience(saved.body));
    change({ ...parts, ...(moved && { secret: '' }) });
  };
  const secret = { label: WAYS[way].secret, error: errorAt(problems, 'secret') };
  return (
    <>
      <TagsInput
        label="Hosts"
        description="It is sent nowhere else. Type each, such as api.example.com, then press Enter."
        value={body.hosts}
        error={errorAt(problems, 'hosts')}
        onChange={(hosts) => set({ hosts })}
      />
      <Select
        label="Kind"
        data={Object.entries(WAYS).map(([value, { label }]) => ({ value, label }))}
        allowDeselect={false}
        value={way}
        onChange={(picked) => set({ ...NONE, ...WAYS[picked as typeof way].start })}
      />
      {(Object.keys(LINES) as (keyof typeof LINES)[])
        .filter((key) => body[key] != null)
        .map((key) => (
          <TextInput
            key={key}
            label={LINES[key]}
            autoComplete="off"
            value={body[key] ?? ''}
            error={errorAt(problems, key)}
            onChange={(event) => set({ [key]: event.currentTarget.value.trim() })}
          />
        ))}
      {way === 'token_url' && (
        <TextInput
          label="Scopes"
          placeholder="Those that the client has"
          value={body.scope ?? ''}
          onChange={(event) => set({ scope: unlessEmpty(event.currentTarget.value) })}
        />
      )}
      <SecretField
        {...secret}
        value={body.secret}
        readOnly={readOnly}
        onReplace={() => change({ secret: '' })}
      >
        {(typed) => (
          <PasswordInput
            {...secret}
            autoComplete="new-password"
            value={typed}
            onChange={(event) => change({ secret: event.currentTarget.value })}
          />
        )}
      </SecretField>
    </>
  );
}

const CREDENTIALS: Collection<'credential'> = {
  kind: 'credential',
  noun: 'credential',
  users: 'Tools',
  path: '/settings/credentials',
  icon: IconKey,
  description: 'How tools and Connected Content sign in to other services.',
  lesson:
    'Keep a key here once. Editors can then use it in tools without ever seeing it, and it goes only to the hosts that you name.',
  blank: { hosts: [], secret: '' },
  exampleName: 'shop-api',
  fields: ['hosts', 'secret', ...Object.keys(LINES)],
  NewFields: ({ nameField, ...form }) => (
    <>
      {nameField}
      <Fields {...form} />
    </>
  ),
  Fields: (form) => (
    <Section title="Sign-in">
      <Fields {...form} />
    </Section>
  ),
  columns: [],
};

export const Credentials = () => <CollectionList of={CREDENTIALS} />;
export const CredentialPage = () => <ItemPage of={CREDENTIALS} />;
