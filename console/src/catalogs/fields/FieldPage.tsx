// The pages that add an agent field and change one.
import { Select, Text } from '@mantine/core';
import { IconSparkles } from '@tabler/icons-react';
import { useParams } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';

import { useCan } from '../../api/session';
import { useDefinitions } from '../../definitions/hooks';
import { freeName } from '../../definitions/names';
import { NotFoundPage } from '../../ui/ErrorPage';
import { ButtonLink } from '../../ui/links';
import { Page } from '../../ui/Page';
import { useSearchParams } from '../../ui/search';
import { EmptyState, Loaded } from '../../ui/states';
import type { Catalog, Field } from '../catalog';
import { WithCatalog } from '../WithCatalog';
import { AgentCards } from './AgentCards';
import { FieldEditor } from './FieldEditor';
import { useOffer } from './fields';

function Frame({
  title,
  catalog: { name },
  children,
}: {
  title: string;
  catalog: Catalog;
  children: ReactNode;
}) {
  const canWrite = useCan('catalogs:write');
  return (
    <Page title={title} parent={{ label: name, to: '/catalogs/$name', params: { name } }}>
      {canWrite ? children : <Text c="dimmed">Only editors and admins can change a catalog’s fields.</Text>}
    </Page>
  );
}

function usePublishedAgents() {
  const query = useDefinitions('agent');
  return { ...query, data: query.data?.filter(({ published }) => published != null) };
}

interface ForAgentProps {
  catalog: Catalog;
  agent: string;
  saved?: Field;
  onAgentChange: (agent: string) => void;
}

function ForAgent({ catalog, agent, saved, onAgentChange }: ForAgentProps) {
  const offer = useOffer(catalog.name, agent);
  const names = usePublishedAgents().data?.map(({ name }) => name) ?? [];
  // Once the field is saved its name is taken, and must not move on to the next free one.
  const [name] = useState(
    saved?.name ??
      freeName(
        agent,
        catalog.fields.map((field) => field.name),
      ),
  );
  const picker = (
    <Select
      aria-label="Agent"
      maw={360}
      searchable
      allowDeselect={false}
      data={[...new Set([...names, agent])]}
      value={agent}
      onChange={(picked) => picked && onAgentChange(picked)}
    />
  );
  return (
    <>
      {offer.error && !offer.data && picker}
      <Loaded query={offer}>
        {(read) => (
          <FieldEditor
            catalog={catalog}
            name={name}
            agent={agent}
            saved={saved}
            offer={read}
            picker={picker}
          />
        )}
      </Loaded>
    </>
  );
}

function AgentChoice() {
  const create = useCan('definitions:write') && <ButtonLink to="/agents/new">New agent</ButtonLink>;
  return (
    <Loaded query={usePublishedAgents()}>
      {(agents) =>
        agents.length > 0 ? (
          <AgentCards agents={agents} />
        ) : (
          <EmptyState icon={IconSparkles} title="No agent is published yet" action={create}>
            An agent field is a column that an agent fills for each row. Make an agent and publish it, then
            come back.
          </EmptyState>
        )
      }
    </Loaded>
  );
}

export function NewFieldPage() {
  const { name } = useParams({ from: '/app/catalogs/$name/new-field' });
  const [{ agent }, setParams] = useSearchParams();
  return (
    <WithCatalog name={name}>
      {(catalog) => (
        <Frame title="New agent field" catalog={catalog}>
          {agent ? (
            <ForAgent
              key={agent}
              catalog={catalog}
              agent={agent}
              onAgentChange={(agent) => setParams({ agent })}
            />
          ) : (
            <AgentChoice />
          )}
        </Frame>
      )}
    </WithCatalog>
  );
}

export function FieldPage() {
  const { name, field } = useParams({ from: '/app/catalogs/$name/fields/$field' });
  const [picked, setPicked] = useState<string>();
  return (
    <WithCatalog name={name}>
      {(catalog) => {
        const saved = catalog.fields.find((other) => other.name === field);
        if (!saved) return <NotFoundPage what="field" />;
        const agent = picked ?? saved.spec.agent;
        return (
          <Frame title={field} catalog={catalog}>
            <ForAgent key={agent} catalog={catalog} agent={agent} saved={saved} onAgentChange={setPicked} />
          </Frame>
        );
      }}
    </WithCatalog>
  );
}
