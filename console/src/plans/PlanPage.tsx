// An execution plan: a run, with all the runs that it handed work to.
import { Stack, Tabs, Text, Title } from '@mantine/core';
import { IconFlask } from '@tabler/icons-react';
import { useParams } from '@tanstack/react-router';

import { Folded } from '../agents/preview/Prompt';
import { isMissing } from '../api/client';
import { ChatOfRun } from '../chats/ChatOfRun';
import { CancelButton } from '../conversations/CancelButton';
import { useConversationOf } from '../conversations/queries';
import { QuestionCard } from '../conversations/QuestionCard';
import { MODES } from '../conversations/wording';
import classes from '../logs/logs.module.css';
import { Answer, Outcome } from '../logs/Outcome';
import { type Run, versionLabel } from '../logs/outcomes';
import { Source } from '../logs/RunFacts';
import { NotFoundPage } from '../ui/ErrorPage';
import { formatDateTime, formatMoney, formatNumber } from '../ui/format';
import { ButtonLink, TextLink } from '../ui/links';
import { Page, Section } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { Loaded } from '../ui/states';
import { Facts, isRecord, TextView, ValueView } from '../ui/values';
import { allCalls, type Call, citationsIn, type Plan } from './calls';
import { Messages } from './Messages';
import { usePlan } from './queries';
import { Tasks } from './Tasks';
import { ToolExecutions } from './ToolExecutions';
import { Citations } from './ToolResult';

function Details({ plan, root }: { plan: Plan; root: Run }) {
  const conversation = useConversationOf(root.id).data;
  const sum = (figure: (usage: Run['usage']) => number) =>
    plan.runs.reduce((total, { run }) => total + figure(run.usage), 0);
  const agent = (
    <>
      <TextLink to="/agents/$name" params={{ name: root.agent }}>
        {root.agent}
      </TextLink>
      , {versionLabel(root.version).toLowerCase()}
    </>
  );
  return (
    <Section title="Details">
      <Facts
        items={[
          ['Agent', agent],
          ['Execution mode', MODES[root.mode].label],
          conversation != null && [
            'Conversation',
            <TextLink to="/conversations/$id" params={{ id: conversation.id }}>
              Conversation {conversation.id}
            </TextLink>,
          ],
          ['Source', <Source source={root.source} />],
          ['Started', formatDateTime(root.created_at)],
          ['Tokens', formatNumber(sum((usage) => usage.input_tokens + usage.output_tokens))],
          ['Credits', formatNumber(sum((usage) => usage.credits))],
          ['Cost', formatMoney(sum((usage) => usage.cost))],
        ]}
      />
    </Section>
  );
}

function Input({ input }: Pick<Run, 'input'>) {
  const { objective, ...rest } = isRecord(input) ? input : {};
  const view = (value: unknown) => <ValueView label="The plan’s input" value={value} maxHeight={240} />;
  if (typeof objective !== 'string') return <Section title="Input">{view(input)}</Section>;
  return (
    <Section title="Objective">
      <TextView label="The objective" text={objective} maxHeight={160} />
      {Object.keys(rest).length > 0 && <Folded summary="What else it was given">{view(rest)}</Folded>}
    </Section>
  );
}

function Result({ root, calls }: { root: Run; calls: Call[] }) {
  const found = calls.flatMap(({ result }) => citationsIn(result?.result ?? ''));
  const citations = [...new Map(found.map((hit) => [`${hit.source}/${hit.id}`, hit])).values()];
  return (
    <Section title="Result">
      {root.question ? <QuestionCard run={root.id} question={root.question} /> : <Answer run={root} />}
      {citations.length > 0 && (
        <>
          <Title order={3}>Sources that it was given</Title>
          <Citations citations={citations} />
        </>
      )}
    </Section>
  );
}

function Body({ plan, root, now }: { plan: Plan; root: Run; now: number }) {
  const [params, setParams] = useSearchParams();
  const calls = allCalls(plan);
  return (
    <>
      <div className={classes.run}>
        <Stack miw={0}>
          <Input input={root.input} />
          <Result root={root} calls={calls} />
        </Stack>
        <Details plan={plan} root={root} />
      </div>
      <Tabs
        value={params.tab === 'messages' || params.tab === 'tools' ? params.tab : 'tasks'}
        onChange={(tab) => setParams({ tab: tab === 'tasks' ? null : tab, call: null })}
        keepMounted={false}
      >
        <Tabs.List mb="md">
          <Tabs.Tab value="tasks">Tasks</Tabs.Tab>
          <Tabs.Tab value="messages">Messages</Tabs.Tab>
          <Tabs.Tab value="tools">
            Tool Executions{' '}
            <Text span inherit c="dimmed">
              {calls.length || ''}
            </Text>
          </Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="tasks">
          <Tasks plan={plan} now={now} />
        </Tabs.Panel>
        <Tabs.Panel value="messages">
          <Messages plan={plan} />
        </Tabs.Panel>
        <Tabs.Panel value="tools">
          <ToolExecutions calls={calls} />
        </Tabs.Panel>
      </Tabs>
    </>
  );
}

export function PlanPage() {
  const { id } = useParams({ from: '/app/plans/$id' });
  const query = usePlan(id);
  const root = query.data?.runs[0]?.run;
  const conversation = useConversationOf(root?.id).data;
  if (isMissing(query.error)) return <NotFoundPage what="plan" />;

  const actions = root && (
    <>
      <ChatOfRun run={root} />
      {conversation && <CancelButton run={root} />}
      <ButtonLink
        to="/testing"
        search={{ run: root.id }}
        variant="default"
        leftSection={<IconFlask size={16} />}
      >
        Open in Testing
      </ButtonLink>
    </>
  );
  return (
    <Page
      title={`Execution plan ${root?.id ?? id}`}
      parent={
        conversation ? { label: 'Conversations', to: '/conversations' } : { label: 'Logs', to: '/logs' }
      }
      badges={root && <Outcome run={root} />}
      actions={actions}
    >
      <Loaded query={query}>
        {(plan) => root && <Body plan={plan} root={root} now={query.dataUpdatedAt} />}
      </Loaded>
    </Page>
  );
}
