import { Button, Modal, Text } from '@mantine/core';
import { IconMessages, IconPlus } from '@tabler/icons-react';
import { useNavigate } from '@tanstack/react-router';

import { useCan } from '../api/session';
import { useDefinitions } from '../definitions/hooks';
import { sourceLabel } from '../logs/outcomes';
import { choices, UrlSelect } from '../logs/UrlSelect';
import { type Column, DataTable } from '../ui/DataTable';
import { sentence } from '../ui/format';
import { RowLink, TextLink } from '../ui/links';
import { Page, Toolbar } from '../ui/Page';
import { RelativeTime } from '../ui/RelativeTime';
import { useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { ShowMore } from '../ui/ShowMore';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import classes from './conversations.module.css';
import { useConversations } from './queries';
import { FILTERS } from './routes';
import { StartForm } from './StartForm';
import { State } from './State';
import { type Conversation, type Mode, MODES, STATES } from './wording';

const twoLines = (first: string, second: string) => (
  <>
    <Text truncate>{first}</Text>
    <Text size="xs" c="dimmed" truncate>
      {second}
    </Text>
  </>
);

const COLUMNS: Column<Conversation>[] = [
  {
    header: 'Conversation',
    cell: ({ id, title, last_message }) => (
      <>
        <RowLink to="/conversations/$id" params={{ id }} display="block" truncate>
          {title}
        </RowLink>
        <Text size="xs" c="dimmed" truncate>
          {last_message.id > 1 && last_message.text.slice(0, 200)}
        </Text>
      </>
    ),
  },
  { header: 'State', width: 176, cell: (row) => <State of={row} /> },
  { header: 'Agent', width: 150, from: 'sm', cell: ({ agent, mode }) => twoLines(agent, MODES[mode].label) },
  {
    header: 'Device type',
    width: 176,
    from: 'md',
    cell: ({ device_type, source }) => twoLines(device_type, sourceLabel(source)),
  },
  {
    header: 'Plan',
    width: 84,
    from: 'lg',
    cell: ({ run_id }) => (
      <TextLink to="/plans/$id" params={{ id: run_id }} aria-label={`Plan ${run_id}`}>
        {run_id}
      </TextLink>
    ),
  },
  {
    header: 'Changed',
    width: 110,
    align: 'right',
    from: 'sm',
    cell: ({ updated_at }) => <RelativeTime time={updated_at} />,
  },
];

function Filters() {
  const [{ agent, source }] = useSearchParams();
  const agents = useDefinitions('agent').data?.map(({ name }) => name) ?? [];
  const triggers = useDefinitions('trigger').data?.map(({ name }) => `trigger:${name}`) ?? [];
  const identities = useDefinitions('channel_identity').data?.map(({ name }) => `identity:${name}`) ?? [];
  const sources = choices(['api', 'console', 'cli', ...triggers, ...identities, source], sourceLabel);
  const modes = Object.entries(MODES).map(([value, { label }]) => ({ value, label }));
  return (
    <Toolbar>
      <SearchBox label="Search objectives" delay={300} />
      <UrlSelect param="state" label="State" placeholder="Any state" data={choices(STATES, sentence)} />
      <UrlSelect param="agent" label="Agent" placeholder="Any agent" data={choices([...agents, agent])} />
      <UrlSelect param="mode" label="Mode" placeholder="Either mode" data={modes} />
      <UrlSelect param="source" label="Source" placeholder="Any source" data={sources} />
    </Toolbar>
  );
}

export function ConversationList() {
  const navigate = useNavigate();
  const [params, setParams] = useSearchParams();
  const { q: search, agent, source } = params;
  const state = params.state as Conversation['state'] | undefined;
  const query = useConversations({ search, agent, source, state, mode: params.mode as Mode | undefined });
  const canStart = useCan('runs:start');

  const start = canStart && (
    <Button leftSection={<IconPlus size={16} />} onClick={() => setParams({ start: '1' })}>
      New conversation
    </Button>
  );
  const none = FILTERS.some((name) => params[name]) ? (
    <NoMatch
      what="conversations"
      onClear={() => setParams(Object.fromEntries(FILTERS.map((name) => [name, null])))}
    />
  ) : (
    <EmptyState icon={IconMessages} title="No conversations yet">
      Give an agent an objective, here, by API or from a trigger. It works in the background with its tools,
      and its result or its question comes to your assistant panel.
    </EmptyState>
  );
  return (
    <Page
      title="Conversations"
      description="What agents have been asked to do in the background."
      actions={start}
    >
      <Filters />
      <div className={classes.list}>
        <Loaded query={query}>
          {(rows) =>
            rows.length > 0 ? (
              <DataTable label="Conversations" rows={rows} rowKey={({ id }) => id} columns={COLUMNS} />
            ) : (
              none
            )
          }
        </Loaded>
      </div>
      <ShowMore query={query} />
      {canStart && params.start && (
        <Modal opened size={620} title="New conversation" onClose={() => setParams({ start: null })}>
          <StartForm
            agent={agent}
            onStarted={(id) => void navigate({ to: '/conversations/$id', params: { id }, replace: true })}
          />
        </Modal>
      )}
    </Page>
  );
}
