// Sends a message to the person who is writing it.
import { Button, Group, Popover, TextInput } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { IconSend } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../../api/client';
import { useChannel } from '../../channels/queries';
import { errorMessage } from '../../ui/format';
import { notify, notifyError } from '../../ui/notify';
import { useStored } from '../../ui/stored';

/** What must be asked for. Email goes to the address that one signs in with. */
const ADDRESSES: Record<string, string> = { twilio: 'Your phone number', fcm: "Your device's push token" };

interface TestSendProps {
  name: string;
  sample: Schemas['MessageSample'];
  disabled: boolean;
}

export function TestSend({ name, sample, disabled }: TestSendProps) {
  const type = useChannel(sample.message.channel)?.type;
  const asked = ADDRESSES[type ?? ''];
  const [asking, popover] = useDisclosure();
  const [address, setAddress] = useStored<string>('sessionStorage', `errand:test-address:${type}`);
  const send = useMutation({
    mutationFn: (to: string | undefined) =>
      unwrap(api.POST('/journeys/{name}/test-send', { params: { path: { name } }, body: { sample, to } })),
    onSuccess({ to, state, reason }) {
      if (state !== 'sent' && state !== 'delivered')
        return notifyError(errorMessage(reason ?? state), 'The test was not sent');
      popover.close();
      if (type === 'sandbox') notify('The sandbox has kept the test, under Deliveries.');
      else notify(type === 'webhook' ? 'The test is sent to the webhook.' : `The test is sent to ${to}.`);
    },
  });
  if (type === 'in_app') return null;

  return (
    <Popover opened={asking} onDismiss={popover.close} position="bottom-start" trapFocus returnFocus>
      <Popover.Target>
        <Button
          size="xs"
          variant="default"
          leftSection={<IconSend size={14} />}
          disabled={disabled}
          loading={send.isPending && !asked}
          onClick={asked ? popover.toggle : () => send.mutate(undefined)}
        >
          Send me a test
        </Button>
      </Popover.Target>
      <Popover.Dropdown p="sm">
        <Group
          component="form"
          gap={8}
          align="flex-end"
          onSubmit={(event) => {
            event.preventDefault();
            send.mutate(address);
          }}
        >
          <TextInput
            label={asked}
            value={address ?? ''}
            onChange={(event) => setAddress(event.currentTarget.value)}
          />
          <Button type="submit" disabled={!address?.trim()} loading={send.isPending}>
            Send
          </Button>
        </Group>
      </Popover.Dropdown>
    </Popover>
  );
}
