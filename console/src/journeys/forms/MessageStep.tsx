// What a message says, and the rules for sending it.
import { Checkbox, Select, Text, TextInput } from '@mantine/core';

import { unlessEmpty } from '../../agents/agent';
import { useChannels } from '../../channels/queries';
import { errorAt } from '../../definitions/problems';
import { TextLink } from '../../ui/links';
import type { StepOf } from '../journey';
import { LiquidField, NameSelect, Part } from './fields';
import type { StepForm } from './form';
import { NamedValues } from './NamedValues';

type MessageForm = StepForm<'message'>;
type Written = 'subject' | 'body' | 'text' | 'link';

/** The parts that each medium has, by what it calls them. */
const PARTS: Record<string, Partial<Record<Written, string>>> = {
  email: { subject: 'Subject', body: 'Body' },
  sms: { body: 'Text' },
  whatsapp: { body: 'Text' },
  push: { subject: 'Title', body: 'Text', link: 'Link' },
  in_app: { subject: 'Title', body: 'Text', link: 'Link' },
  webhook: { body: 'Body' },
};
const ALL_PARTS: Record<Written, string> = {
  subject: 'Subject',
  body: 'Body',
  text: 'Plain-text version',
  link: 'Link',
};

const QUIET_RULES = [
  { value: 'hold', label: 'Hold it until they end' },
  { value: 'skip', label: 'Skip it' },
  { value: 'ignore', label: 'Send it anyway' },
];

function useMedium({ channel }: StepOf<'message'>) {
  return useChannels().data?.find(({ name }) => name === channel)?.medium ?? 'email';
}

function Words({ form, part, label }: { form: MessageForm; part: Written; label: string }) {
  const main = part === 'body';
  return (
    <LiquidField
      form={form}
      at={[part]}
      label={label}
      description={main ? 'Type {{ to put in a name, or what an agent wrote.' : undefined}
      minLines={main ? 5 : 1}
      value={form.value[part]}
      onChange={(text) => form.change({ [part]: main ? text : unlessEmpty(text) })}
    />
  );
}

export function MessageWords(form: MessageForm) {
  const { value, change, problems } = form;
  const medium = useMedium(value);
  const channels = useChannels().data?.filter(({ type }) => type !== 'web');
  const none = channels?.length === 0;
  const labels = PARTS[medium] ?? {};
  // A part that was written for another channel stays in sight until it is emptied.
  const parts = (['subject', 'body', 'link'] as const).filter((part) => labels[part] || value[part]);
  return (
    <>
      <NameSelect
        kind="channel"
        only={channels?.map(({ name }) => name)}
        label="Channel"
        placeholder="Choose one"
        value={value.channel}
        error={errorAt(problems, 'channel')}
        onChange={(channel) => change({ channel })}
      />
      {none && (
        <Text size="xs" c="dimmed" mt={-6}>
          An admin adds channels in{' '}
          <TextLink to="/settings/channels" size="xs">
            Settings
          </TextLink>
          . A sandbox needs no account, and sends nothing.
        </Text>
      )}
      {parts.map((part) => (
        <Words key={part} form={form} part={part} label={labels[part] ?? ALL_PARTS[part]} />
      ))}
      {(medium === 'whatsapp' || value.content_sid) && (
        <>
          <TextInput
            label="Approved template"
            description="Its content SID at Twilio. WhatsApp needs one to start a conversation."
            placeholder="HX…"
            value={value.content_sid ?? ''}
            error={errorAt(problems, 'content_sid')}
            onChange={(event) => change({ content_sid: unlessEmpty(event.currentTarget.value) })}
          />
          <NamedValues
            adding="Add a variable, such as 1"
            values={value.content_variables}
            blank=""
            onChange={(values) => change({ content_variables: values })}
          >
            {(name, text, set) => (
              <LiquidField
                form={form}
                at={['content_variables', name]}
                label={`Value of ${name}`}
                hideLabel
                value={text}
                onChange={set}
              />
            )}
          </NamedValues>
        </>
      )}
    </>
  );
}

export function MessageRules(form: MessageForm) {
  const { value, change, problems } = form;
  const medium = useMedium(value);
  return (
    <Part title="Sending" hint="Consent is always checked, just before each message goes.">
      <NameSelect
        kind="subscription_group"
        label="Subscription group"
        placeholder="None"
        clearable
        value={value.group}
        error={errorAt(problems, 'group')}
        onChange={(group) => change({ group })}
      />
      <Select
        label="In quiet hours"
        allowDeselect={false}
        data={QUIET_RULES}
        value={value.quiet_hours ?? 'hold'}
        onChange={(rule) => change({ quiet_hours: rule === 'skip' || rule === 'ignore' ? rule : undefined })}
      />
      <Checkbox
        label="Send it even past the frequency caps"
        checked={value.ignore_caps ?? false}
        onChange={(event) => change({ ignore_caps: event.currentTarget.checked || undefined })}
      />
      {(medium === 'email' || value.text) && (
        <Words form={form} part="text" label="Plain-text version, if you want your own" />
      )}
    </Part>
  );
}
