// The first step of a new field: which agent fills it.
import { Group, SimpleGrid, Text, UnstyledButton } from '@mantine/core';
import { IconSparkles } from '@tabler/icons-react';

import type { Schemas } from '../../api/client';
import { useCan } from '../../api/session';
import { ButtonLink } from '../../ui/links';
import { Toolbar } from '../../ui/Page';
import { matches, useSearchParams } from '../../ui/search';
import { SearchBox } from '../../ui/SearchBox';
import { StateBadge } from '../../ui/StateBadge';
import { NoMatch } from '../../ui/states';
import classes from './fields.module.css';

export function AgentCards({ agents }: { agents: Schemas['DefinitionSummary'][] }) {
  const [{ q }, setParams] = useSearchParams();
  const shown = agents.filter(({ name, description }) => matches(q, name, description));
  const create = useCan('definitions:write') && (
    <ButtonLink to="/agents/new" variant="default">
      New agent
    </ButtonLink>
  );
  return (
    <>
      <Text c="dimmed">Which agent should fill it? Nothing runs until you have seen the estimate.</Text>
      <Toolbar end={create}>
        <SearchBox label="Search agents" />
      </Toolbar>
      {shown.length === 0 && <NoMatch what="agents" onClear={() => setParams({ q: null })} />}
      <SimpleGrid cols={{ base: 1, xs: 2, lg: 3 }} spacing="sm">
        {shown.map(({ name, description, state }) => (
          <UnstyledButton
            key={name}
            className={classes.card}
            onClick={() => setParams({ agent: name, q: null })}
          >
            <Group component="span" gap={6} wrap="nowrap">
              <IconSparkles size={16} aria-hidden />
              <Text span fw={600} truncate>
                {name}
              </Text>
              {state === 'paused' && <StateBadge state={state} />}
            </Group>
            <Text span c="dimmed" lineClamp={2}>
              {description}
            </Text>
          </UnstyledButton>
        ))}
      </SimpleGrid>
    </>
  );
}
