import { Alert, Badge, SegmentedControl, Stack, Tabs } from '@mantine/core';
import { useMediaQuery } from '@mantine/hooks';
import { IconArchive, IconPlayerPause } from '@tabler/icons-react';
import { useParams } from '@tanstack/react-router';
import { useState } from 'react';

import { ApiError, hasStatus } from '../../api/client';
import { useCan } from '../../api/session';
import { Conflict } from '../../definitions/Conflict';
import { DraftButtons } from '../../definitions/DraftButtons';
import shared from '../../definitions/editor.module.css';
import { History } from '../../definitions/History';
import { useCheck, useDefinition } from '../../definitions/hooks';
import { useDraft } from '../../definitions/useDraft';
import { YamlView } from '../../definitions/YamlView';
import { ChecksTab, ChecksTabLabel } from '../../standards/JourneyChecks';
import { useChecks } from '../../standards/queries';
import { NotFoundPage } from '../../ui/ErrorPage';
import { notify } from '../../ui/notify';
import { Page } from '../../ui/Page';
import { useSearchParams } from '../../ui/search';
import { ErrorAlert, Loaded } from '../../ui/states';
import { campaignMessage, type Journey, type JourneyBody, statusOf } from '../journey';
import { JourneyMenu, JourneyStatus, PauseButton } from '../JourneyMenu';
import { Entries } from '../people/Entries';
import { Results } from '../results/Results';
import { isDrawable } from '../stepTypes';
import { useSubject } from '../trial/useSubject';
import { byStepName } from '../wording';
import { Campaign } from './Campaign';
import { Canvas } from './Canvas';
import classes from './editor.module.css';
import { PublishDialog } from './PublishDialog';
import { useUndo } from './useUndo';

const PARENT = { label: 'Journeys', to: '/journeys' } as const;
const PART_NAMES = { entry: 'trigger', reentry: 're-entry rule', exit: 'exits', api_id: 'API id' };
const TAB_PARAMS = {
  version: null,
  step: null,
  state: null,
  profile: null,
  entry: null,
  test: null,
  checks: null,
  show: null,
  baseline: null,
};

const named = (error: Error | null, body: JourneyBody) =>
  error instanceof ApiError
    ? new ApiError(error.message, error.status, error.code, byStepName(error.problems, body))
    : error;

function Editor({ journey }: { journey: Journey }) {
  const { name, latest, published } = journey;
  const [params, setParams] = useSearchParams();
  const status = statusOf(journey);
  const readOnly = !useCan('definitions:write') || status === 'archived';
  const draft = useDraft('journey', journey, readOnly);
  const editing = useUndo(draft);
  const problems = useCheck('journey', name, draft.body);
  const checked = { name, body: draft.body, hasEdits: draft.dirty };
  const checking = { journey: checked, checks: useChecks(checked), readOnly };
  const subject = useSubject(journey, draft.body.entry);
  const [publishing, setPublishing] = useState<Journey>();
  const sideBySide = useMediaQuery('(min-width: 62em)', true, { getInitialValueInEffect: false });

  const drawable = draft.yaml === undefined && isDrawable(draft.body);
  const message = drawable ? campaignMessage(draft.body) : undefined;
  // Fixed on opening: a graph must not turn into a form because its first step is a message.
  const [usualView] = useState(message && !params.step && !params.entry ? 'form' : 'graph');
  const asked = params.entry ? 'graph' : (params.view ?? usualView);
  const view = !drawable || asked === 'yaml' ? 'yaml' : asked === 'form' && message ? 'form' : 'graph';
  const tab = ['checks', 'people', 'results', 'versions'].find((other) => other === params.tab) ?? 'edit';
  const bench = { journey, editing, problems, checking, subject, readOnly };

  const reuse = (body: object) => {
    draft.replace(body as JourneyBody);
    setParams({ ...TAB_PARAMS, tab: null });
    notify('That version is your draft now. Nothing changes for people until you publish it.');
  };
  const actions = (
    <>
      <PauseButton name={name} status={status} />
      {!readOnly && (
        <DraftButtons
          draft={{ ...draft, save: editing.save }}
          action={status === 'draft' ? 'Launch…' : 'Publish…'}
          settled={status !== 'draft' && !draft.dirty && latest === published}
          onPublish={setPublishing}
        />
      )}
      <JourneyMenu name={name} status={status} />
    </>
  );
  const badges = (
    <>
      <JourneyStatus status={status} hasDraft={latest !== published} />
      {draft.dirty && <Badge color="yellow">Unsaved edits</Badge>}
    </>
  );

  return (
    <Page
      title={name}
      parent={PARENT}
      badges={badges}
      actions={actions}
      width="full"
      fill={sideBySide && tab === 'edit' && view === 'graph'}
    >
      {status === 'paused' && (
        <Alert color="yellow" role="note" icon={<IconPlayerPause size={16} />}>
          This journey is paused. Nobody enters, and those in it stay where they are until it is resumed.
        </Alert>
      )}
      {status === 'archived' && (
        <Alert color="gray" role="note" icon={<IconArchive size={16} />}>
          This journey is archived. It cannot run or be edited until it is brought back.
        </Alert>
      )}
      <Conflict definition={journey} draft={draft} partNames={PART_NAMES} />
      <ErrorAlert error={named(draft.error, draft.body)} title="The draft was not saved" />
      <Tabs
        value={tab}
        onChange={(next) => setParams({ ...TAB_PARAMS, tab: next === 'edit' ? null : next })}
        keepMounted={false}
        display="contents"
      >
        <div className={`${shared.bar} ${classes.bar}`}>
          <Tabs.List>
            <Tabs.Tab value="edit">{view === 'form' ? 'Campaign' : 'Journey'}</Tabs.Tab>
            <Tabs.Tab value="checks">
              <ChecksTabLabel {...checking} />
            </Tabs.Tab>
            <Tabs.Tab value="people">People</Tabs.Tab>
            <Tabs.Tab value="results">Results</Tabs.Tab>
            <Tabs.Tab value="versions">Versions</Tabs.Tab>
          </Tabs.List>
          {tab === 'edit' && (
            <SegmentedControl
              size="xs"
              aria-label="View"
              value={view}
              onChange={(next) => setParams({ view: next, entry: null })}
              data={[
                ...(message ? [{ value: 'form', label: 'Form' }] : []),
                { value: 'graph', label: 'Graph', disabled: !drawable },
                { value: 'yaml', label: 'YAML' },
              ]}
            />
          )}
        </div>
        <Tabs.Panel value="edit" className={classes.panel}>
          {view === 'yaml' && <YamlView draft={draft} readOnly={readOnly} />}
          {view === 'form' && message && <Campaign {...bench} step={message} />}
          {view === 'graph' && <Canvas {...bench} />}
        </Tabs.Panel>
        <Tabs.Panel value="checks">
          <ChecksTab {...checking} />
        </Tabs.Panel>
        <Tabs.Panel value="people">
          <Stack gap="md">
            <Entries name={name} steps={journey.published_body?.steps.map(({ id }) => id) ?? []} />
          </Stack>
        </Tabs.Panel>
        <Tabs.Panel value="results">
          <Stack gap="md">
            <Results journey={journey} canShip={!readOnly} />
          </Stack>
        </Tabs.Panel>
        <Tabs.Panel value="versions">
          <History kind="journey" name={name} onReuse={reuse} />
        </Tabs.Panel>
      </Tabs>
      {publishing && (
        <PublishDialog
          journey={publishing}
          onClose={() => setPublishing(undefined)}
          onSent={() => setParams({ ...TAB_PARAMS, tab: 'results' })}
        />
      )}
    </Page>
  );
}

export function JourneyPage() {
  const { name } = useParams({ from: '/app/journeys/$name' });
  const journey = useDefinition('journey', name);
  if (journey.data) return <Editor journey={journey.data} />;
  if (hasStatus(journey.error, 404)) return <NotFoundPage what="journey" />;
  return (
    <Page title={name} parent={PARENT} width="full">
      <Loaded query={journey}>{() => null}</Loaded>
    </Page>
  );
}
