// A line that the customer wrote, or that was written to them.
import { Badge, Button, Group, Text } from '@mantine/core';
import { Fragment } from 'react';

import { apiUrl } from '../api/client';
import shared from '../conversations/conversations.module.css';
import { DeliveryState } from '../deliveries/columns';
import { errorMessage } from '../ui/format';
import { RelativeTime } from '../ui/RelativeTime';
import classes from './chats.module.css';
import type { Detail, Line } from './wording';

const PICTURES = /^image\/(jpeg|png|gif|webp)$/;

function Attachments({ chat, line }: { chat: string; line: Line }) {
  return line.media.map(({ content_type }, index) => {
    const href = apiUrl(`/chats/${chat}/lines/${line.id}/media/${index}`);
    return PICTURES.test(content_type) ? (
      <a key={index} href={href} target="_blank" rel="noreferrer" className={classes.photo}>
        <img src={href} alt={`Photo ${index + 1} from the customer`} />
      </a>
    ) : (
      <Button key={index} component="a" href={href} download size="xs" variant="default" my={4}>
        Download the attachment ({content_type})
      </Button>
    );
  });
}

function speaker({ role, by, journey }: Line, chat: Detail): string {
  if (role === 'customer') return chat.label;
  if (journey) return `Journey ${journey}`;
  if (role === 'agent') return chat.agent;
  return role === 'notice' ? 'Automatic' : (by ?? 'A colleague');
}

interface MessageProps {
  chat: Detail;
  line: Line;
  /** Whether it stands on the reader's side. */
  isOwn: boolean;
  /** Makes its choices buttons. */
  onChoose?: (choice: string) => void;
}

export function Message({ chat, line, isOwn, onChoose }: MessageProps) {
  const { text, at, choices, delivery, is_aside, is_withheld } = line;
  return (
    <li data-role={isOwn ? 'user' : undefined}>
      <Text size="xs" c="dimmed" mb={2}>
        {speaker(line, chat)} · <RelativeTime time={at} />
        {is_aside && ' · Not passed to the agent'}
      </Text>
      <div className={`${shared.bubble} ${is_withheld ? classes.withheld : ''}`}>
        <Attachments chat={chat.id} line={line} />
        {text && (
          <Text dir="auto" className={shared.said}>
            {text}
          </Text>
        )}
      </div>
      {choices.length > 0 && (
        <Group role="group" aria-label="Choices" gap={6} mt={6} justify={isOwn ? 'flex-end' : undefined}>
          {choices.map((choice, place) => (
            <Fragment key={place}>
              {onChoose ? (
                <Button size="compact-sm" variant="default" onClick={() => onChoose(choice)}>
                  {choice}
                </Button>
              ) : (
                <Badge>{choice}</Badge>
              )}
            </Fragment>
          ))}
        </Group>
      )}
      {is_withheld && (
        <Text size="xs" c="dimmed" mt={4}>
          Withheld. The customer did not see this.
        </Text>
      )}
      {delivery && (
        <Group gap={6} mt={4} justify="flex-end">
          {delivery.reason && (
            <Text size="xs" c="dimmed">
              {errorMessage(delivery.reason)}
            </Text>
          )}
          <DeliveryState state={delivery.state} />
        </Group>
      )}
    </li>
  );
}
