import { Button, Stack, Tooltip } from '@mantine/core';
import { IconRepeat, IconSitemap } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useParams } from '@tanstack/react-router';

import { api, idempotencyKey, isMissing, unwrap } from '../api/client';
import { useCan } from '../api/session';
import { ChatOfRun } from '../chats/ChatOfRun';
import { runIn } from '../plans/calls';
import { usePlan } from '../plans/queries';
import { SaveRun } from '../testsets/SaveRun';
import { NotFoundPage } from '../ui/ErrorPage';
import { ButtonLink } from '../ui/links';
import { Page, Section } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { Loaded } from '../ui/states';
import { ValueView } from '../ui/values';
import { Comparison } from './Comparison';
import { Dropped } from './Dropped';
import classes from './logs.module.css';
import { Answer, Outcome } from './Outcome';
import type { Run } from './outcomes';
import { useRun } from './queries';
import { RunFacts } from './RunFacts';
import { Timeline } from './Timeline';

function Replay({ id }: { id: string }) {
  const [, setParams] = useSearchParams();
  const replay = useMutation({
    mutationFn: () =>
      unwrap(
        api.POST('/runs/{id}/replay', {
          params: { path: { id }, header: { 'Idempotency-Key': idempotencyKey() } },
        }),
      ),
    onSuccess: (run) => setParams({ replay: run.id }),
  });
  return (
    <Tooltip label="Runs the agent’s latest saved version, published or not, on the same input. It counts as one run, and changes no catalog.">
      <Button
        leftSection={<IconRepeat size={16} />}
        loading={replay.isPending}
        onClick={() => replay.mutate()}
      >
        Replay on current draft
      </Button>
    </Tooltip>
  );
}

/** From its plan, since among a run's events each request repeats all those before it. */
function Attempts({ run }: { run: Run }) {
  return (
    <Loaded query={usePlan(run.id)}>
      {(plan) => <Timeline run={run} events={runIn(plan, run.id)?.events ?? []} />}
    </Loaded>
  );
}

export function RunPage() {
  const { id } = useParams({ from: '/app/logs/$id' });
  const [{ replay }] = useSearchParams();
  const query = useRun(id);
  const canReplay = useCan('runs:start');
  if (isMissing(query.error)) return <NotFoundPage what="run" />;

  return (
    <Page
      title={`Run ${id}`}
      parent={{ label: 'Logs', to: '/logs' }}
      badges={query.data && <Outcome run={query.data} />}
      actions={
        query.data && (
          <>
            <ChatOfRun run={query.data} />
            <ButtonLink
              to="/plans/$id"
              params={{ id: query.data.root ?? id }}
              variant="default"
              leftSection={<IconSitemap size={16} />}
            >
              Execution plan
            </ButtonLink>
            <SaveRun run={query.data} />
            {canReplay && !query.data.payload_dropped && <Replay id={id} />}
          </>
        )
      }
    >
      <Loaded query={query}>
        {(run) => (
          <>
            {replay && <Comparison original={run} replayId={replay} />}
            <div className={classes.run}>
              <Stack miw={0}>
                {!replay && (
                  <Section title="Output">
                    <Answer run={run} />
                  </Section>
                )}
                <Dropped run={run} />
                {!run.payload_dropped && (
                  <>
                    <Section title="Input">
                      <ValueView label="The run’s input" value={run.input} />
                    </Section>
                    <Section
                      title="Attempts"
                      description="Exactly what was sent to the model, and what came back."
                    >
                      <Attempts run={run} />
                    </Section>
                  </>
                )}
              </Stack>
              <Stack>
                <RunFacts run={run} />
              </Stack>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
