// What starts a conversation. It is kept in the tab, so that a test can be run again with one change.
import { Button, Input, Select, SimpleGrid, Stack, Textarea, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { type SyntheticEvent, useState } from 'react';

import { unlessEmpty, type Values } from '../agents/agent';
import { CellField } from '../agents/form/fields';
import { Folded } from '../agents/preview/Prompt';
import { useCan } from '../api/session';
import { definitionQuery, useDefinitions, usePublishedNames } from '../definitions/hooks';
import { NamedValues } from '../journeys/forms/NamedValues';
import { ErrorAlert } from '../ui/states';
import { useStored } from '../ui/stored';
import { LanguageSelect, ModeField } from './fields';
import { useStart } from './queries';
import { type Subject, SubjectField } from './SubjectField';
import type { Mode } from './wording';

interface Typed {
  agent?: string;
  /** Whether to run the latest version, where that is not the published one. */
  draft?: boolean;
  objective?: string;
  mode?: Mode;
  user?: string;
  subject?: Subject;
  language?: string;
  identity?: string;
  context?: Values;
  script?: string;
}

interface PartProps {
  typed: Typed;
  change: (parts: Typed) => void;
}

function More({ typed, change }: PartProps) {
  const identities = usePublishedNames('channel_identity');
  return (
    <Stack gap="sm" mt={4}>
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing={8}>
        <TextInput
          label="For"
          placeholder="External id, or colleague’s email"
          value={typed.user ?? ''}
          onChange={(event) => change({ user: event.currentTarget.value })}
        />
        <LanguageSelect
          label="Language"
          value={typed.language}
          onChange={(language) => change({ language })}
        />
        <SubjectField value={typed.subject} onChange={(subject) => change({ subject })} />
      </SimpleGrid>
      {identities.length > 0 && (
        <Select
          label="Channel identity"
          description="Its system is sent the agent’s messages."
          placeholder="None"
          data={identities}
          value={typed.identity ?? null}
          onChange={(identity) => change({ identity: identity ?? undefined })}
        />
      )}
      <Input.Wrapper label="Context" labelElement="div">
        <NamedValues<unknown>
          adding="Add a fact"
          values={typed.context}
          blank=""
          onChange={(context) => change({ context })}
          beside={(name, value, set) => (
            <CellField
              aria-label={`Value of ${name}`}
              flex={2}
              value={value}
              onChange={(it) => set(it ?? '')}
            />
          )}
        />
      </Input.Wrapper>
      <Textarea
        label="Scripted utterances"
        description="One a line, played in order. Each answers a question or follows up. None can approve."
        autosize
        minRows={2}
        value={typed.script ?? ''}
        onChange={(event) => change({ script: event.currentTarget.value })}
      />
    </Stack>
  );
}

interface StartFormProps {
  /** The agent to begin with. */
  agent?: string;
  /** Offers drafts too, and keeps what was typed after a start. */
  testing?: boolean;
  onStarted: (conversation: string) => void;
}

export function StartForm({ agent: given, testing, onStarted }: StartFormProps) {
  const [typed = {}, setTyped] = useStored<Typed>('sessionStorage', testing ? 'testing' : 'conversation');
  const [picked, setPicked] = useState(given);
  const withDrafts = useCan('definitions:write') && testing;
  const agents = (useDefinitions('agent').data ?? []).filter((it) => withDrafts || it.published != null);
  const identityName = usePublishedNames('channel_identity').find((name) => name === typed.identity);
  const identity = useQuery({
    ...definitionQuery('channel_identity', identityName ?? ''),
    enabled: identityName !== undefined,
  });
  const start = useStart();
  const change = (parts: Typed) => setTyped({ ...typed, ...parts });

  const { objective = '', mode = 'interactive', user, subject, language, context, script } = typed;
  const agent = agents.find(({ name }) => name === (picked ?? typed.agent));
  const hasDraft = withDrafts && agent !== undefined && agent.latest !== agent.published;
  const isDraft = hasDraft && (agent.published == null || typed.draft !== false);
  const extras = {
    user: user?.trim() || undefined,
    subject: subject?.id ? { catalog: subject.catalog, id: subject.id } : undefined,
    language,
    inbound_id: identity.data?.published_body?.inbound_id ?? identityName,
    context: unlessEmpty(context),
    utterances: unlessEmpty(script?.split('\n').filter((line) => line.trim())),
  };
  const extra = Object.values(extras).filter(Boolean).length;

  const submit = async (event: SyntheticEvent) => {
    event.preventDefault();
    if (!agent) return;
    const request = { agent: agent.name, version: isDraft ? agent.latest : undefined, objective, mode };
    const started = await start.mutateAsync({ ...request, ...extras }).catch(() => undefined);
    if (!started) return;
    if (!testing) sessionStorage.removeItem('conversation');
    onStarted(started.conversation_id);
  };

  return (
    <Stack component="form" gap="sm" onSubmit={(event) => void submit(event)}>
      <SimpleGrid cols={{ base: 1, xs: hasDraft ? 2 : 1 }} spacing={8}>
        <Select
          label="Agent"
          placeholder="Choose an agent"
          searchable
          allowDeselect={false}
          nothingFoundMessage={agents.length > 0 ? 'Nothing has that name' : 'There are none yet'}
          data={agents.map(({ name }) => name)}
          value={agent?.name ?? null}
          onChange={(name) => {
            setPicked(name ?? undefined);
            change({ agent: name ?? undefined });
          }}
        />
        {hasDraft && (
          <Select
            label="Version"
            allowDeselect={false}
            data={[
              { value: 'draft', label: `Draft (version ${agent.latest})` },
              ...(agent.published ? [{ value: 'live', label: `Live (version ${agent.published})` }] : []),
            ]}
            value={isDraft ? 'draft' : 'live'}
            onChange={(which) => change({ draft: which === 'draft' })}
          />
        )}
      </SimpleGrid>
      <Textarea
        label="Objective"
        placeholder="What the agent is to do"
        dir="auto"
        autosize
        minRows={3}
        maxRows={12}
        value={objective}
        onChange={(event) => change({ objective: event.currentTarget.value })}
      />
      <ModeField value={mode} onChange={(other) => change({ mode: other })} />
      <Folded summary={`User, record, language, context and script${extra ? ` (${extra} given)` : ''}`}>
        <More typed={typed} change={change} />
      </Folded>
      <ErrorAlert error={start.error} />
      <Button
        type="submit"
        ml="auto"
        disabled={!agent || !objective.trim() || identity.isLoading}
        loading={start.isPending}
      >
        Start
      </Button>
    </Stack>
  );
}
