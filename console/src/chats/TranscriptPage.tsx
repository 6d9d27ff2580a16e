import { Badge } from '@mantine/core';
import { useParams } from '@tanstack/react-router';

import { api, isMissing, unwrap } from '../api/client';
import { DeleteButton } from '../conversations/DeleteButton';
import { NotFoundPage } from '../ui/ErrorPage';
import { Page } from '../ui/Page';
import { Loaded } from '../ui/states';
import { ChatView } from './ChatView';
import { useChat } from './queries';

export function TranscriptPage() {
  const { id } = useParams({ from: '/app/chats/$id' });
  const query = useChat(id);
  if (isMissing(query.error)) return <NotFoundPage what="chat" />;
  const remove = query.data && (
    <DeleteButton
      what="chat"
      loses="Its messages, notes and runs go for good."
      list="/chats"
      onDelete={() => unwrap(api.DELETE('/chats/{id}', { params: { path: { id } } }))}
    />
  );
  return (
    <Page
      title={`Chat ${id}`}
      parent={{ label: 'Transcripts', to: '/chats' }}
      badges={query.data?.is_preview && <Badge>Preview</Badge>}
      actions={remove}
      fill
    >
      <Loaded query={query}>{(chat) => <ChatView key={id} chat={chat} />}</Loaded>
    </Page>
  );
}
