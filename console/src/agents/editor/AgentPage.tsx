import { Alert, Badge, SegmentedControl, Tabs, Text } from '@mantine/core';
import { useMediaQuery } from '@mantine/hooks';
import { IconArchive, IconPlayerPause, IconTable } from '@tabler/icons-react';
import { useParams } from '@tanstack/react-router';
import { useState } from 'react';

import { hasStatus } from '../../api/client';
import { useCan } from '../../api/session';
import { Conflict } from '../../definitions/Conflict';
import { DraftButtons } from '../../definitions/DraftButtons';
import shared from '../../definitions/editor.module.css';
import { History } from '../../definitions/History';
import { useDefinition } from '../../definitions/hooks';
import { useDraft } from '../../definitions/useDraft';
import { NotFoundPage } from '../../ui/ErrorPage';
import { ButtonLink } from '../../ui/links';
import { Page } from '../../ui/Page';
import { useSearchParams } from '../../ui/search';
import { ErrorAlert, Loaded } from '../../ui/states';
import type { Agent } from '../agent';
import { AgentMenu } from '../AgentMenu';
import { AgentStatus } from '../AgentStatus';
import { PART_NAMES } from '../form/form';
import classes from './editor.module.css';
import { PublishDialog } from './PublishDialog';
import { Uses } from './Uses';
import { Workbench } from './Workbench';

const PARENT = { label: 'Agents', to: '/agents' } as const;

function Editor({ agent }: { agent: Agent }) {
  const [params, setParams] = useSearchParams();
  const readOnly = !useCan('definitions:write') || agent.state === 'archived';
  const canFill = useCan('catalogs:write');
  const draft = useDraft('agent', agent, readOnly);
  const [publishing, setPublishing] = useState<Agent>();
  const sideBySide = useMediaQuery('(min-width: 62em)', true, { getInitialValueInEffect: false });

  const tab = params.tab === 'versions' || params.tab === 'used-by' ? params.tab : 'edit';
  const unreadYaml = draft.yaml !== undefined;
  const asYaml = params.view === 'yaml' || unreadYaml;
  const settled = !draft.dirty && agent.latest === agent.published;

  const actions = (
    <>
      {!readOnly && settled && canFill && (
        <ButtonLink
          to="/catalogs"
          search={{ agent: agent.name }}
          variant="default"
          leftSection={<IconTable size={16} />}
        >
          Use on a catalog
        </ButtonLink>
      )}
      {!readOnly && (
        <DraftButtons draft={draft} action="Publish…" settled={settled} onPublish={setPublishing} />
      )}
      <AgentMenu agent={agent} />
    </>
  );
  const badges = (
    <>
      <AgentStatus agent={agent} />
      {draft.dirty && <Badge color="yellow">Unsaved edits</Badge>}
    </>
  );

  return (
    <Page title={agent.name} parent={PARENT} badges={badges} actions={actions} width="full" fill={sideBySide}>
      {agent.state === 'paused' && (
        <Alert color="yellow" role="note" icon={<IconPlayerPause size={16} />}>
          This agent is paused. Calls get its fallback, and catalog cells wait until it is resumed.
        </Alert>
      )}
      {agent.state === 'archived' && (
        <Alert color="gray" role="note" icon={<IconArchive size={16} />}>
          This agent is archived. It cannot run or be edited until it is brought back.
        </Alert>
      )}
      <Conflict definition={agent} draft={draft} partNames={PART_NAMES} />
      <ErrorAlert error={draft.error} title="The draft was not saved" />
      <Tabs
        value={tab}
        onChange={(next) => setParams({ tab: next === 'edit' ? null : next, version: null })}
        keepMounted={false}
        display="contents"
      >
        <div className={shared.bar}>
          <Tabs.List>
            <Tabs.Tab value="edit">{readOnly ? 'Definition' : 'Edit'}</Tabs.Tab>
            <Tabs.Tab value="versions">Versions</Tabs.Tab>
            <Tabs.Tab value="used-by">
              Used by{' '}
              <Text span c="dimmed" inherit>
                {agent.used_by.length || ''}
              </Text>
            </Tabs.Tab>
          </Tabs.List>
          {tab === 'edit' && (
            <SegmentedControl
              size="xs"
              aria-label="View"
              value={asYaml ? 'yaml' : 'form'}
              onChange={(view) => setParams({ view: view === 'yaml' ? view : null })}
              data={[
                { value: 'form', label: 'Form', disabled: unreadYaml },
                { value: 'yaml', label: 'YAML' },
              ]}
            />
          )}
        </div>
        <Tabs.Panel value="edit" className={classes.panel}>
          <Workbench agent={agent} draft={draft} asYaml={asYaml} readOnly={readOnly} />
        </Tabs.Panel>
        <Tabs.Panel value="versions" className={classes.panel}>
          <History kind="agent" name={agent.name} />
        </Tabs.Panel>
        <Tabs.Panel value="used-by" className={classes.panel}>
          <Uses agent={agent} />
        </Tabs.Panel>
      </Tabs>
      {publishing && <PublishDialog agent={publishing} onClose={() => setPublishing(undefined)} />}
    </Page>
  );
}

export function AgentPage() {
  const { name } = useParams({ from: '/app/agents/$name' });
  const agent = useDefinition('agent', name);
  if (agent.data) return <Editor agent={agent.data} />;
  if (hasStatus(agent.error, 404)) return <NotFoundPage what="agent" />;
  return (
    <Page title={name} parent={PARENT} width="full">
      <Loaded query={agent}>{() => null}</Loaded>
    </Page>
  );
}
