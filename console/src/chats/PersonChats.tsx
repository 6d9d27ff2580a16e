import shared from '../conversations/conversations.module.css';
import { DataTable } from '../ui/DataTable';
import { TextLink } from '../ui/links';
import { Section } from '../ui/Page';
import { CHANGED, CHAT, STATE } from './columns';
import { useChats } from './queries';

/** One person's latest chats, for their own page, if they have had any. */
export function PersonChats({ profile }: { profile: string }) {
  const { data: rows, hasNextPage, isPlaceholderData } = useChats({ view: 'all', profile, limit: 5 });
  if (!rows?.length || isPlaceholderData) return null;
  const all = hasNextPage && (
    <TextLink to="/chats" search={{ profile }}>
      See all
    </TextLink>
  );
  return (
    <Section title="Chats" actions={all}>
      <div className={shared.list}>
        <DataTable label="Chats" rows={rows} rowKey={({ id }) => id} columns={[CHAT, STATE, CHANGED]} />
      </div>
    </Section>
  );
}
