import { IconMessage2 } from '@tabler/icons-react';

import { useChannels } from '../channels/queries';
import shared from '../conversations/conversations.module.css';
import { useDefinitions } from '../definitions/hooks';
import { choices, UrlSelect } from '../logs/UrlSelect';
import { PersonPicker } from '../people/PersonPicker';
import { DataTable } from '../ui/DataTable';
import { sentence } from '../ui/format';
import { Page, Toolbar } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { ShowMore } from '../ui/ShowMore';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { CHANGED, CHAT, FACTS, STATE } from './columns';
import { type Filter, useChats } from './queries';
import { FILTERS } from './routes';

function Filters() {
  const [{ channel, workflow, profile }, setParams] = useSearchParams();
  const chatting = useChannels().data?.filter(({ type }) => type === 'web' || type === 'twilio') ?? [];
  const channels = choices([...chatting.map(({ name }) => name), channel]);
  const workflows = choices([...(useDefinitions('workflow').data ?? []).map(({ name }) => name), workflow]);
  const views = choices(['open', 'closed', 'previews'], sentence);
  return (
    <Toolbar>
      <PersonPicker
        aria-label="Person"
        placeholder="Find a person"
        w={{ base: '100%', xs: 260 }}
        clearable
        value={profile}
        onChange={(id) => setParams({ profile: id })}
      />
      <UrlSelect param="view" label="State" placeholder="Any state" data={views} />
      <UrlSelect param="channel" label="Channel" placeholder="Any channel" data={channels} />
      <UrlSelect param="workflow" label="Workflow" placeholder="Any workflow" data={workflows} />
    </Toolbar>
  );
}

export function TranscriptList() {
  const [params, setParams] = useSearchParams();
  const { view = 'all', channel, workflow, profile } = params;
  const query = useChats({ view: view as Filter['view'], channel, workflow, profile });

  const none = FILTERS.some((name) => params[name]) ? (
    <NoMatch
      what="chats"
      onClear={() => setParams(Object.fromEntries(FILTERS.map((name) => [name, null])))}
    />
  ) : (
    <EmptyState icon={IconMessage2} title="No chats yet">
      Under Settings, give a web chat or Twilio channel an agent. Each chat is then kept here, with every tool
      call behind its replies.
    </EmptyState>
  );
  return (
    <Page title="Transcripts" description="Every chat with a customer, on the web and by phone.">
      <Filters />
      <div className={shared.list}>
        <Loaded query={query}>
          {(rows) =>
            rows.length > 0 ? (
              <DataTable
                label="Transcripts"
                rows={rows}
                rowKey={({ id }) => id}
                columns={[CHAT, STATE, ...FACTS, CHANGED]}
              />
            ) : (
              none
            )
          }
        </Loaded>
      </div>
      <ShowMore query={query} />
    </Page>
  );
}
