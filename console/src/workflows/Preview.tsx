// A chat with the agent as any person on any channel, with this workflow as it stands in the form.
import { Button, Group, Select, Stack, Text } from '@mantine/core';
import { IconRefresh } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';

import { api, unwrap } from '../api/client';
import { refresh } from '../api/live';
import { useCan } from '../api/session';
import { ChatState } from '../chats/ChatState';
import { useChat } from '../chats/queries';
import { Transcript } from '../chats/Transcript';
import type { Detail } from '../chats/wording';
import { Composer } from '../conversations/Composer';
import shared from '../conversations/conversations.module.css';
import { Pane } from '../conversations/Pane';
import { same } from '../definitions/bodies';
import { PersonPicker } from '../people/PersonPicker';
import { formatValue } from '../ui/format';
import { ButtonLink } from '../ui/links';
import { ErrorAlert } from '../ui/states';
import { useChatChannels } from './channels';
import type { WorkflowForm } from './workflow';

/** The chat starts with its first message, and keeps the workflow as it was then. */
function usePreview({ name, body }: WorkflowForm, channel: string, profile: string | undefined) {
  const [started, setStarted] = useState<{ id: string; body: unknown }>();
  const chat = useChat(started?.id).data;
  const start = async () => {
    const workflow = { name, body };
    const { id } = await unwrap(
      api.POST('/chat_previews', { body: { channel, profile, drafts: true, workflow } }),
    );
    setStarted({ id, body });
    return id;
  };
  const say = useMutation({
    meta: { inlineError: true },
    async mutationFn(text: string) {
      const id = started && chat?.state !== 'closed' ? started.id : await start();
      await unwrap(api.POST('/chat_previews/{id}/messages', { params: { path: { id } }, body: { text } }));
      await refresh('conversations');
    },
  });
  return { chat, say, isOutdated: started !== undefined && !same(started.body, body) };
}

function Progress({ chat }: { chat: Detail }) {
  const collected = Object.entries(chat.attributes).map(([name, value]) => `${name}: ${formatValue(value)}`);
  return (
    <Group role="group" aria-label="Where it stands" gap={8}>
      <ChatState of={chat} />
      <Text size="xs" c="dimmed" flex={1}>
        {[chat.workflow ? `In ${chat.workflow}` : 'In no workflow', ...collected].join(' · ')}
      </Text>
    </Group>
  );
}

function Trial({ form, channel, profile }: { form: WorkflowForm; channel: string; profile?: string }) {
  const { chat, say, isOutdated } = usePreview(form, channel, profile);
  const choose = (choice: string) => {
    if (!say.isPending || say.variables !== choice) say.mutate(choice);
  };
  return (
    <>
      {chat ? (
        <Transcript key={chat.id} chat={chat} onChoose={choose} />
      ) : (
        <Text c="dimmed" ta="center" className={shared.scroller} py="xl">
          Write as the customer would. The agent really answers, with your unsaved changes and other drafts,
          but nothing is sent or changed.
        </Text>
      )}
      <Stack gap={8} className={shared.foot}>
        {chat && <Progress chat={chat} />}
        {isOutdated && (
          <Text size="xs" c="dimmed">
            You have changed the workflow since this chat began. Start over to try that.
          </Text>
        )}
        <ErrorAlert error={say.error} />
        <Composer label="Write as the customer" sending={say.isPending} onSend={say.mutateAsync} />
      </Stack>
    </>
  );
}

function NoChannel() {
  const canAdd = useCan('settings:write');
  return (
    <Stack align="center" p="xl">
      <Text c="dimmed" ta="center">
        No agent answers customers yet. An admin can add a web chat, or give a Twilio channel an agent.
      </Text>
      {canAdd && (
        <ButtonLink to="/settings/channels" search={{ add: '1' }} variant="default">
          Add a channel
        </ButtonLink>
      )}
    </Stack>
  );
}

export function Preview(form: WorkflowForm) {
  const channels = useChatChannels()?.map(({ name }) => name);
  const [picked, setPicked] = useState<string | null>(null);
  const [profile, setProfile] = useState<string>();
  const [round, setRound] = useState(0);
  const channel = picked ?? channels?.find((name) => form.body.channels?.includes(name)) ?? channels?.[0];

  const again = channel && (
    <Button
      size="xs"
      variant="default"
      leftSection={<IconRefresh size={14} />}
      onClick={() => setRound(round + 1)}
    >
      Start over
    </Button>
  );
  return (
    <Pane title="Preview" end={again}>
      {channels?.length === 0 && <NoChannel />}
      {channel && (
        <>
          <Group gap={8} grow className={shared.head}>
            <PersonPicker
              label="As"
              placeholder="A stranger"
              size="xs"
              clearable
              value={profile}
              onChange={setProfile}
            />
            <Select
              label="On"
              size="xs"
              allowDeselect={false}
              data={channels}
              value={channel}
              onChange={setPicked}
            />
          </Group>
          <Trial key={[round, channel, profile].join()} form={form} channel={channel} profile={profile} />
        </>
      )}
    </Pane>
  );
}
