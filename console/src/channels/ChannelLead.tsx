// Above a channel's form: what is wrong with it, where Twilio posts or what a site embeds, and a test.
import { Alert, Button, Group, TextInput } from '@mantine/core';
import { IconAlertTriangle } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { type SyntheticEvent, useState } from 'react';

import { api, unwrap } from '../api/client';
import type { Form } from '../settings/edits';
import { TestResult } from '../settings/TestResult';
import { errorMessage } from '../ui/format';
import { Section } from '../ui/Page';
import { ErrorAlert } from '../ui/states';
import { TextView } from '../ui/values';
import { useChannel } from './queries';
import { TYPES } from './types';

type LeadProps = Form<'channel'> & { dirty: boolean };

function Test({ name, body, dirty }: LeadProps) {
  const [address, setAddress] = useState('');
  const field = TYPES[body.type].testAddress;
  const test = useMutation({
    meta: { inlineError: true },
    mutationFn: () =>
      unwrap(api.POST('/channels/{name}/test', { params: { path: { name } }, body: { address } })),
  });
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    test.mutate();
  };
  return (
    <Section title="Test" description={dirty ? 'Save your changes to test them.' : 'Sends one real message.'}>
      <Group component="form" gap={8} align="flex-end" onSubmit={submit}>
        {field && (
          <TextInput
            label={field.label}
            placeholder={field.example}
            flex="1 1 200px"
            value={address}
            onChange={(event) => setAddress(event.currentTarget.value)}
          />
        )}
        <Button
          type="submit"
          variant="default"
          loading={test.isPending}
          disabled={dirty || (field != null && !address.trim())}
        >
          Send a test
        </Button>
      </Group>
      <ErrorAlert error={test.error} />
      {test.data && <TestResult reason={test.data.reason} />}
    </Section>
  );
}

export function ChannelLead(form: LeadProps) {
  const channel = useChannel(form.name);
  if (!channel) return null;
  return (
    <>
      {channel.problem && (
        <Alert color="yellow" icon={<IconAlertTriangle size={16} />}>
          {errorMessage(channel.problem)}.
        </Alert>
      )}
      {channel.inbound_url && (
        <Section
          title="Replies"
          description="In Twilio, make this the sender’s webhook for incoming messages, so that replies, STOP and START reach Errand."
        >
          <TextView label="The address that Twilio posts to" text={channel.inbound_url} mono />
        </Section>
      )}
      {channel.type === 'web' && (
        <Section title="On your site" description="Paste this into each page that should have the chat.">
          <TextView
            label="The script tag"
            text={`<script src="${location.origin}/chat.js" data-channel="${channel.name}" defer></script>`}
            mono
          />
        </Section>
      )}
      {!form.readOnly && TYPES[channel.type].testAddress !== undefined && <Test {...form} />}
    </>
  );
}
