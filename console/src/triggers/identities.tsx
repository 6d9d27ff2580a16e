import { SimpleGrid, TextInput } from '@mantine/core';
import { IconPlugConnected } from '@tabler/icons-react';

import { unlessEmpty } from '../agents/agent';
import { ModeField } from '../conversations/fields';
import type { Body } from '../definitions/hooks';
import { errorAt, problemsAt } from '../definitions/problems';
import { LiquidEditor } from '../editors/LiquidEditor';
import { NameSelect } from '../journeys/forms/fields';
import type { Collection } from '../settings/collection';
import { CollectionList } from '../settings/CollectionList';
import type { Form } from '../settings/edits';
import { ItemPage } from '../settings/ItemPage';
import { SigningSecretField } from '../settings/SigningSecretField';
import { ButtonLink } from '../ui/links';
import { Section } from '../ui/Page';
import { TextView } from '../ui/values';
import { ContextField, Description } from './fields';

type IdentityForm = Form<'channel_identity'>;
type Mapping = NonNullable<Body<'channel_identity'>['inbound']>;

const MAPPED = [
  ['text', 'What was said'],
  ['user', 'Who said it, by external id'],
  ['thread', 'Thread'],
  ['language', 'Language'],
] as const;

const OUTGOING = ['message.text', 'message.kind', 'conversation.id', 'conversation.user'];

function Secret({ body, change, problems, readOnly }: IdentityForm) {
  return (
    <SigningSecretField
      description="Both sides sign with it, as in Standard Webhooks."
      value={body.secret}
      error={errorAt(problems, 'secret')}
      readOnly={readOnly}
      onChange={(secret) => change({ secret })}
    />
  );
}

function Agent({ body, change, problems }: IdentityForm) {
  return (
    <NameSelect
      kind="agent"
      label="Agent that answers"
      placeholder="None: it takes no messages"
      clearable
      value={body.agent}
      error={errorAt(problems, 'agent')}
      onChange={(agent) => change({ agent, ...(!agent && { inbound: undefined }) })}
    />
  );
}

function Inbound(form: IdentityForm) {
  const { body, change, problems, readOnly } = form;
  const map = (parts: Mapping) => change({ inbound: unlessEmpty({ ...body.inbound, ...parts }) });
  return (
    <Section
      title="Inbound"
      description="Each mapping is Liquid over the request’s JSON body. Messages with the same user and thread make one conversation."
    >
      <Agent {...form} />
      {body.agent && (
        <>
          <ModeField value={body.mode ?? 'interactive'} onChange={(mode) => change({ mode })} />
          <SimpleGrid cols={{ base: 1, xs: 2 }} spacing={8}>
            {MAPPED.map(([part, label]) => (
              <LiquidEditor
                key={part}
                label={label}
                placeholder={`{{ body.${part} }}`}
                minLines={1}
                value={body.inbound?.[part] ?? ''}
                problems={problemsAt(problems, 'inbound', part)}
                readOnly={readOnly}
                onChange={(source) => map({ [part]: unlessEmpty(source) })}
              />
            ))}
          </SimpleGrid>
          <ContextField
            form={form}
            at={['inbound', 'context']}
            value={body.inbound?.context}
            onChange={(context) => map({ context })}
          />
        </>
      )}
    </Section>
  );
}

function Fields(form: IdentityForm) {
  const { name, body, change, problems, readOnly } = form;
  const line = (key: 'inbound_id' | 'url') => ({
    value: body[key] ?? '',
    error: errorAt(problems, key),
    onChange: (event: { currentTarget: HTMLInputElement }) =>
      change({ [key]: unlessEmpty(event.currentTarget.value.trim()) }),
  });
  return (
    <>
      <Section title="Identity">
        <Description value={body.description} onChange={(description) => change({ description })} />
        <TextInput
          label="Inbound id"
          description="The end of its address."
          placeholder={name}
          {...line('inbound_id')}
        />
        <Secret {...form} />
      </Section>
      <Inbound {...form} />
      <Section title="Outbound" description="Each message of the agent’s is posted here, signed.">
        <TextInput label="Address" placeholder="https://chat.example.com/errand" {...line('url')} />
        <LiquidEditor
          label="Body"
          description="Liquid that gives JSON. Leave it empty to post the whole message and conversation."
          placeholder={'{"text": "{{ message.text }}"}'}
          minLines={3}
          value={body.outbound ?? ''}
          values={OUTGOING.map((path) => [path, 'outbound'])}
          problems={problemsAt(problems, 'outbound')}
          readOnly={readOnly}
          onChange={(outbound) => change({ outbound: unlessEmpty(outbound) })}
        />
      </Section>
    </>
  );
}

function Address({ name, saved }: IdentityForm) {
  const live = saved?.published_body;
  if (!live?.agent) return null;
  const conversations = (
    <ButtonLink to="/conversations" search={{ source: `identity:${name}` }} variant="default" size="xs">
      See its conversations
    </ButtonLink>
  );
  return (
    <Section
      title="Its address"
      description="The other system posts signed JSON here."
      actions={conversations}
    >
      <TextView
        label="Where it listens"
        text={`${location.origin}/channels/${live.inbound_id ?? name}`}
        mono
      />
    </Section>
  );
}

const IDENTITIES: Collection<'channel_identity'> = {
  kind: 'channel_identity',
  noun: 'channel identity',
  plural: 'channel identities',
  users: 'Triggers',
  path: '/settings/channel-identities',
  icon: IconPlugConnected,
  description: 'Other systems’ own ways in to the Background channel, and out of it.',
  lesson:
    'Give a help desk or a chat tool its own signed address. Its messages go to an agent, and the answers are posted back in the shape that it expects.',
  blank: { secret: '' },
  exampleName: 'help-desk',
  fields: ['secret', 'inbound_id', 'agent', 'inbound', 'url', 'outbound'],
  NewFields: ({ nameField, ...form }) => (
    <>
      {nameField}
      <Agent {...form} />
      <Secret {...form} />
    </>
  ),
  Fields,
  Lead: Address,
};

export const Identities = () => <CollectionList of={IDENTITIES} />;
export const Identity = () => <ItemPage of={IDENTITIES} />;
