import { useQuery } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';
import { ButtonLink } from '../ui/links';

/** The way from a run to the chat that it answered in, if it did. */
export function ChatOfRun({ run: { id, source } }: { run: { id: string; source: string } }) {
  const chat = useQuery({
    queryKey: ['chat-of', id],
    queryFn: ({ signal }) => unwrap(api.GET('/chats', { params: { query: { run: id } }, signal })),
    enabled: source.startsWith('chat:'),
  }).data?.items[0];
  return (
    chat && (
      <ButtonLink to="/chats/$id" params={{ id: chat.id }} variant="default">
        Transcript
      </ButtonLink>
    )
  );
}
