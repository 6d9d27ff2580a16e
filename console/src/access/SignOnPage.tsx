// The settings of single sign-on.
import {
  Button,
  CloseButton,
  Group,
  PasswordInput,
  Select,
  Switch,
  TagsInput,
  Text,
  TextInput,
} from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import type { ChangeEvent } from 'react';

import { unlessEmpty } from '../agents/agent';
import { api, type Schemas, unwrap } from '../api/client';
import { refresh } from '../api/live';
import type { Definition } from '../definitions/hooks';
import { errorAt } from '../definitions/problems';
import { type Form, useEdits } from '../settings/edits';
import { SecretField } from '../settings/SecretField';
import { SettingEditor } from '../settings/SettingEditor';
import { SINGLE_NAME, useSingle } from '../settings/single';
import { confirm } from '../ui/confirm';
import { Section } from '../ui/Page';
import { Loaded } from '../ui/states';
import { AdminPage } from './AdminPage';
import { useWaysIn } from './queries';
import { ROLE_CHOICES } from './roles';

const KIND = 'single_sign_on';
const FIELDS = ['label', 'issuer', 'client_id', 'client_secret', 'scopes', 'admit', 'passwords'];

type SignOnForm = Form<typeof KIND>;
type Rule = Schemas['AdmissionRule'];

function textField(
  { body, change, problems }: SignOnForm,
  key: 'label' | 'issuer' | 'client_id' | 'groups_claim',
) {
  return {
    value: body[key] ?? '',
    error: errorAt(problems, key),
    onChange({ currentTarget: { value } }: ChangeEvent<HTMLInputElement>) {
      change({ [key]: key === 'issuer' || key === 'client_id' ? value.trim() : unlessEmpty(value) });
    },
  };
}

function Provider(form: SignOnForm) {
  const { body, change, problems, readOnly } = form;
  return (
    <Section
      title="Provider"
      description="Register Errand there as a web application, and copy its details here."
    >
      <TextInput
        label="Redirect address"
        description="Give this to the provider. It follows from the server’s public URL."
        readOnly
        variant="filled"
        value={useWaysIn()?.redirect_uri ?? ''}
        onFocus={(event) => event.currentTarget.select()}
      />
      <TextInput label="Issuer" placeholder="https://accounts.google.com" {...textField(form, 'issuer')} />
      <TextInput label="Client id" autoComplete="off" {...textField(form, 'client_id')} />
      <SecretField
        label="Client secret"
        value={body.client_secret}
        error={errorAt(problems, 'client_secret')}
        readOnly={readOnly}
        onReplace={() => change({ client_secret: undefined })}
      >
        {(typed) => (
          <PasswordInput
            label="Client secret"
            description="It is stored encrypted. A public client has none."
            autoComplete="new-password"
            value={typed}
            error={errorAt(problems, 'client_secret')}
            onChange={(event) => change({ client_secret: unlessEmpty(event.currentTarget.value.trim()) })}
          />
        )}
      </SecretField>
      <TextInput
        label="Name"
        description="The sign-in page says “Continue with” this."
        {...textField(form, 'label')}
      />
      <TagsInput
        label="More scopes"
        description="Beside openid, email and profile. Some providers need one to tell a person’s groups."
        splitChars={[',', ' ']}
        value={body.scopes ?? []}
        error={errorAt(problems, 'scopes')}
        onChange={(scopes) => change({ scopes: unlessEmpty(scopes) })}
      />
    </Section>
  );
}

function Rules(form: SignOnForm) {
  const { body, change, problems, readOnly } = form;
  const rules = body.admit ?? [];
  const set = (to: Rule[]) => change({ admit: unlessEmpty(to) });
  const row = (rule: Rule, n: number) => {
    const edit = (parts: Partial<Rule>) => set(rules.with(n, { ...rule, ...parts }));
    const text = (key: 'domain' | 'group') => ({
      flex: 1,
      miw: 140,
      value: rule[key] ?? '',
      error: errorAt(problems, 'admit', String(n), key),
      onChange: (event: ChangeEvent<HTMLInputElement>) =>
        edit({ [key]: unlessEmpty(event.currentTarget.value) }),
    });
    return (
      <Group key={n} role="group" aria-label={`Rule ${n + 1}`} align="flex-start">
        <TextInput label="Email domain" placeholder="Any" {...text('domain')} />
        <TextInput label="Group" placeholder="Any" {...text('group')} />
        <Select
          label="Joins as"
          w={120}
          allowDeselect={false}
          data={ROLE_CHOICES}
          value={rule.role}
          onChange={(role) => role && edit({ role })}
        />
        {!readOnly && (
          <CloseButton mt={26} aria-label="Remove this rule" onClick={() => set(rules.toSpliced(n, 1))} />
        )}
      </Group>
    );
  };
  const add = !readOnly && (
    <Button
      size="xs"
      variant="default"
      leftSection={<IconPlus size={14} />}
      onClick={() => set([...rules, { role: 'viewer' }])}
    >
      Add a rule
    </Button>
  );
  return (
    <Section
      title="Joining without an invitation"
      description="The first rule that fits gives a newcomer’s role. Someone who was removed needs an invitation."
      actions={add}
    >
      {rules.length > 0 ? (
        rules.map(row)
      ) : (
        <Text c="dimmed">Only your team and those whom you invite get in.</Text>
      )}
      {rules.some(({ group }) => group) && (
        <TextInput
          label="Claim that lists groups"
          placeholder="groups"
          {...textField(form, 'groups_claim')}
        />
      )}
    </Section>
  );
}

function Passwords({ body, change, problems }: SignOnForm) {
  return (
    <Section
      title="Passwords"
      description="Sign in through the provider yourself before you switch them off. If it ever fails, the operator can make a link with “errand users reset”."
    >
      <Switch
        label="Passwords work too"
        checked={body.passwords !== false}
        error={errorAt(problems, 'passwords')}
        onChange={(event) => change({ passwords: event.currentTarget.checked ? undefined : false })}
      />
    </Section>
  );
}

function Editor({ saved }: { saved?: Definition<typeof KIND> }) {
  const edits = useEdits(KIND, SINGLE_NAME, { issuer: '', client_id: '' }, saved);
  return (
    <SettingEditor kind={KIND} edits={edits} fields={FIELDS}>
      <Provider {...edits} />
      <Rules {...edits} />
      <Passwords {...edits} />
    </SettingEditor>
  );
}

async function toggle({ state, latest }: Definition<typeof KIND>) {
  const params = { path: { kind: KIND, name: SINGLE_NAME } };
  const question = {
    title: 'Turn off single sign-on?',
    body: 'Only passwords will work. Whoever has none will need a reset link.',
    action: 'Turn off',
    danger: true,
  };
  if (state === 'archived') {
    await unwrap(api.POST('/definitions/{kind}/{name}/publish', { params, body: { version: latest } }));
  } else if (await confirm(question)) {
    await unwrap(api.PUT('/definitions/{kind}/{name}/state', { params, body: { state: 'archived' } }));
  }
  await refresh('definitions');
}

export function SignOnPage() {
  const query = useSingle(KIND);
  const toggling = useMutation({ mutationFn: toggle });
  const saved = query.data;
  const action = saved && (
    <Button variant="default" onClick={() => toggling.mutate(saved)}>
      {saved.state === 'archived' ? 'Turn on' : 'Turn off'}
    </Button>
  );
  return (
    <AdminPage
      title="Single sign-on"
      description="Let people sign in through your company’s OpenID Connect provider."
      width="narrow"
      actions={action}
    >
      <Loaded query={query}>{(saved) => <Editor saved={saved ?? undefined} />}</Loaded>
    </AdminPage>
  );
}
