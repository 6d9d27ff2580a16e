// A chat beside the decisions behind it. `conversation` follows its latest plan, and `run` holds to one.
import {
  ActionIcon,
  Alert,
  Button,
  Group,
  Select,
  Stack,
  Text,
  TextInput,
  Title,
  Tooltip,
} from '@mantine/core';
import { IconDownload, IconRefresh } from '@tabler/icons-react';
import { useNavigate, useSearch } from '@tanstack/react-router';
import { type SyntheticEvent, useEffect, useRef, useState } from 'react';

import { apiUrl, isMissing } from '../api/client';
import { useCan } from '../api/session';
import { Dropped } from '../logs/Dropped';
import { Answer, Outcome } from '../logs/Outcome';
import { hasEnded, type Run, versionLabel } from '../logs/outcomes';
import { Timeline } from '../logs/Timeline';
import { usePlan } from '../plans/queries';
import { TextLink } from '../ui/links';
import { Page } from '../ui/Page';
import { Loaded, Loading } from '../ui/states';
import { ValueView } from '../ui/values';
import { CancelButton } from './CancelButton';
import { Chat } from './Chat';
import classes from './conversations.module.css';
import { Pane } from './Pane';
import { useConversation, useConversationOf } from './queries';
import { StartForm } from './StartForm';
import { State } from './State';
import { MODES } from './wording';

function Opener({ onOpen }: { onOpen: (run: string) => void }) {
  const [text, setText] = useState('');
  const id = text.trim().replace(/^(plan|run)?\s*#?/i, '');
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    onOpen(id);
    setText('');
  };
  return (
    <Group component="form" gap={8} wrap="nowrap" onSubmit={submit}>
      <TextInput
        aria-label="Id of a past run or plan"
        placeholder="Id of a past run or plan"
        w={180}
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
      />
      <Button type="submit" variant="default" disabled={!id}>
        Open
      </Button>
    </Group>
  );
}

/** A run for a catalog, a journey or a direct call. */
function LoneRun({ run }: { run: Run }) {
  return (
    <Stack gap="sm" className={classes.scroller}>
      <Text c="dimmed">This run was not part of a conversation, so it cannot be followed up.</Text>
      <Title order={3}>Input</Title>
      {run.payload_dropped ? <Dropped run={run} /> : <ValueView label="The run’s input" value={run.input} />}
      <Title order={3}>Output</Title>
      <Answer run={run} />
    </Stack>
  );
}

function Decisions({ query }: { query: ReturnType<typeof usePlan> }) {
  return (
    <Loaded query={query}>
      {(plan) =>
        plan.runs.slice(0, 1).map(({ run, events }) => (
          <Stack key={run.id} gap="md">
            <Group gap={8}>
              <Text fw={600}>{run.agent}</Text>
              <Outcome run={run} />
              <Text size="xs" c="dimmed">
                {[versionLabel(run.version), MODES[run.mode].label, run.model].filter(Boolean).join(' · ')}
              </Text>
            </Group>
            <Timeline run={run} events={events} plan={plan} />
            {hasEnded(run) && run.state !== 'succeeded' && <Answer run={run} />}
          </Stack>
        ))
      }
    </Loaded>
  );
}

export function TestingPage() {
  const params = useSearch({ from: '/app/testing' });
  const navigate = useNavigate();
  const go = (search: typeof params, replace = false) => void navigate({ to: '/testing', search, replace });
  const canStart = useCan('runs:start');

  const opened = usePlan(params.run).data?.runs[0]?.run;
  const found = useConversationOf(params.conversation ? undefined : opened?.id).data;
  const id = params.conversation ?? found?.id;
  const chat = useConversation(id);
  const plan = usePlan(params.run ?? chat.data?.run_id);
  const root = plan.data?.runs[0]?.run;
  const plans = chat.data?.plans ?? [];
  const missing = isMissing(chat.error) ? `conversation ${id}` : isMissing(plan.error) && `run ${params.run}`;
  const isOpen = Boolean(params.run ?? id) && !missing;

  // While a plan goes on, its log keeps its latest step in sight, unless it has been scrolled away from that.
  const log = useRef<HTMLDivElement>(null);
  const logEnd = useRef(0);
  const steps = plan.data?.runs.reduce((sum, { events }) => sum + events.length, 0) ?? 0;
  const isFollowed = params.run === undefined;
  useEffect(() => {
    if (!log.current) return;
    const { scrollTop, clientHeight, scrollHeight } = log.current;
    const wasAtEnd = scrollTop + clientHeight >= Math.min(logEnd.current, scrollHeight) - 40;
    if (isFollowed && wasAtEnd) log.current.scrollTo({ top: scrollHeight });
    logEnd.current = scrollHeight;
  }, [steps, isFollowed]);

  const actions = (
    <>
      <Opener onOpen={(run) => go({ run })} />
      <CancelButton run={plans.at(-1)} />
      {isOpen && canStart && (
        <Button leftSection={<IconRefresh size={16} />} onClick={() => go({ agent: root?.agent })}>
          New test
        </Button>
      )}
    </>
  );
  const aboutPlan = root && (
    <>
      {plans.length > 1 && (
        <Select
          size="xs"
          w={120}
          aria-label="Plan"
          allowDeselect={false}
          data={plans.map((run) => ({ value: run.id, label: `Plan ${run.id}` }))}
          value={root.id}
          onChange={(run) => go({ conversation: id, run: run ?? undefined }, true)}
        />
      )}
      <TextLink to="/plans/$id" params={{ id: root.id }}>
        Open plan {root.id}
      </TextLink>
      <Tooltip label="Download as JSON">
        <ActionIcon
          component="a"
          aria-label="Download as JSON"
          download={`plan-${root.id}.json`}
          href={apiUrl(`/runs/${root.id}/plan`)}
        >
          <IconDownload size={16} />
        </ActionIcon>
      </Tooltip>
    </>
  );

  return (
    <Page
      title="Testing"
      description="A test is a real conversation: its tools really act, and its runs count."
      width="full"
      actions={actions}
      fill
    >
      {missing && <Alert color="yellow">There is no {missing}.</Alert>}
      <div className={classes.split} data-even>
        <Pane title="Chat" end={isOpen && chat.data && <State of={chat.data} />}>
          {!isOpen ? (
            <div className={classes.scroller}>
              {canStart ? (
                <StartForm testing agent={params.agent} onStarted={(conversation) => go({ conversation })} />
              ) : (
                <Text c="dimmed">
                  Editors and admins can start a test. You can open any past run by its id.
                </Text>
              )}
            </div>
          ) : id ? (
            <Loaded query={chat}>
              {(it) => <Chat key={id} conversation={it} onSaid={() => go({ conversation: id }, true)} />}
            </Loaded>
          ) : root && found === null ? (
            <LoneRun run={root} />
          ) : (
            <Loading />
          )}
        </Pane>
        <Pane title="Decision log" end={isOpen && aboutPlan}>
          <div ref={log} role="group" aria-label="Decisions" tabIndex={0} className={classes.scroller}>
            {isOpen ? (
              <Decisions query={plan} />
            ) : (
              <Text c="dimmed">
                Each step shows here as it is taken: what the model chose, each tool’s arguments and result,
                and what it handed to its team.
              </Text>
            )}
          </div>
        </Pane>
      </div>
    </Page>
  );
}
