import { Alert, Group, Stack } from '@mantine/core';
import { IconFlask } from '@tabler/icons-react';
import { useParams } from '@tanstack/react-router';

import { api, isMissing, unwrap } from '../api/client';
import { Outcome } from '../logs/Outcome';
import { Source } from '../logs/RunFacts';
import { NotFoundPage } from '../ui/ErrorPage';
import { errorMessage, formatDateTime } from '../ui/format';
import { ButtonLink, TextLink } from '../ui/links';
import { Page, Section } from '../ui/Page';
import { Loaded } from '../ui/states';
import { Facts, ValueView } from '../ui/values';
import { CancelButton } from './CancelButton';
import { Chat } from './Chat';
import classes from './conversations.module.css';
import { DeleteButton } from './DeleteButton';
import { languageName } from './fields';
import { Pane } from './Pane';
import { useConversation } from './queries';
import { State } from './State';
import { type Detail, MODES } from './wording';

function Subject({ subject }: Pick<Detail, 'subject'>) {
  if (subject == null || typeof subject === 'string') return subject;
  return (
    <TextLink to="/catalogs/$name" params={{ name: subject.catalog }} search={{ row: subject.id }}>
      {subject.id} in {subject.catalog}
    </TextLink>
  );
}

function Details({ of }: { of: Detail }) {
  const { agent, user, profile, subject, language, callback } = of;
  const person = profile && (
    <TextLink to="/people/$id" params={{ id: profile }}>
      {user}
    </TextLink>
  );
  return (
    <Section title="Details">
      <Facts
        items={[
          [
            'Agent',
            <TextLink to="/agents/$name" params={{ name: agent }}>
              {agent}
            </TextLink>,
          ],
          ['Device type', of.device_type],
          ['Inbound id', of.inbound_id],
          ['Execution mode', MODES[of.mode].label],
          language != null && ['Language', languageName(language)],
          user != null && ['For', person || user],
          subject != null && ['About', <Subject subject={subject} />],
          ['Source', <Source source={of.source} />],
          of.started_by !== of.source && ['Started by', of.started_by],
          ['Started', formatDateTime(of.created_at)],
          callback != null && ['Posts to', callback.url],
        ]}
      />
      {callback?.error && (
        <Alert color="yellow" title="The latest post failed">
          {errorMessage(callback.error)}
        </Alert>
      )}
    </Section>
  );
}

function Body({ conversation }: { conversation: Detail }) {
  const { plans, context } = conversation;
  return (
    <div className={classes.split}>
      <Pane title="Chat">
        <Chat key={conversation.id} conversation={conversation} />
      </Pane>
      <Stack className={classes.side}>
        <Details of={conversation} />
        <Section title="Execution plans" description="One for the objective, and one for each follow-up.">
          {plans.map((run) => (
            <Group key={run.id} justify="space-between" gap={8}>
              <TextLink to="/plans/$id" params={{ id: run.id }}>
                Plan {run.id}
              </TextLink>
              <Outcome run={run} />
            </Group>
          ))}
        </Section>
        {Object.keys(context).length > 0 && (
          <Section title="Context">
            <ValueView label="The conversation’s context" value={context} />
          </Section>
        )}
      </Stack>
    </div>
  );
}

export function ConversationPage() {
  const { id } = useParams({ from: '/app/conversations/$id' });
  const query = useConversation(id);
  if (isMissing(query.error)) return <NotFoundPage what="conversation" />;

  const actions = query.data && (
    <>
      <CancelButton run={query.data.plans.at(-1)} />
      <DeleteButton
        what="conversation"
        loses="Its messages, plans and runs go for good."
        list="/conversations"
        onDelete={() => unwrap(api.DELETE('/conversations/{id}', { params: { path: { id } } }))}
      />
      <ButtonLink
        to="/testing"
        search={{ conversation: id }}
        variant="default"
        leftSection={<IconFlask size={16} />}
      >
        Open in Testing
      </ButtonLink>
    </>
  );
  return (
    <Page
      title={`Conversation ${id}`}
      parent={{ label: 'Conversations', to: '/conversations' }}
      badges={query.data && <State of={query.data} />}
      actions={actions}
      fill
    >
      <Loaded query={query}>{(conversation) => <Body conversation={conversation} />}</Loaded>
    </Page>
  );
}
