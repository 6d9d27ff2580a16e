import { Group, Stack, Text } from '@mantine/core';
import { IconChecks } from '@tabler/icons-react';

import type { Schemas } from '../api/client';
import { useCan } from '../api/session';
import { QuestionCard } from '../conversations/QuestionCard';
import { TextLink } from '../ui/links';
import { Page } from '../ui/Page';
import { ShowMore } from '../ui/ShowMore';
import { EmptyState, Loaded } from '../ui/states';
import { useApprovals, useInbox } from './queries';

function Approval({ of: { run, agent, chat, question }, place }: { of: Schemas['Approval']; place: number }) {
  const canReadRuns = useCan('runs:read');
  const title = chat ? `In chat ${chat}` : 'In the background';
  return (
    <Stack component="article" aria-label={`Run ${run}`} gap={6} maw={640}>
      <Group gap={8} wrap="nowrap">
        <Text truncate flex={1}>
          <b>{agent}</b> · {title}
        </Text>
        {chat ? (
          <TextLink to="/inbox/$id" params={{ id: chat }}>
            Read the chat
          </TextLink>
        ) : (
          canReadRuns && (
            <TextLink to="/plans/$id" params={{ id: run }}>
              Open the plan
            </TextLink>
          )
        )}
      </Group>
      <QuestionCard run={run} question={question} place={place} inInbox />
    </Stack>
  );
}

export function ApprovalsPage() {
  const query = useApprovals();
  return (
    <Page
      title="Approvals"
      count={useInbox().data?.approvals}
      description="Calls of supervised tools that wait for a colleague, from chats and from background work."
      width="narrow"
    >
      <Loaded query={query}>
        {(all) =>
          all.length > 0 ? (
            all.map((one, place) => <Approval key={one.question.id} of={one} place={place} />)
          ) : (
            <EmptyState icon={IconChecks} title="Nothing waits for approval">
              When an agent wants to use a supervised tool, such as a refund, its exact request shows here.
            </EmptyState>
          )
        }
      </Loaded>
      <ShowMore query={query} />
    </Page>
  );
}
