// Tries searches, and shows exactly what an agent would get.
import { Alert, Badge, Group, Paper, Stack, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';

import { api, type Schemas, unwrap } from '../api/client';
import { useCatalogs } from '../catalogs/catalog';
import type { Body } from '../definitions/hooks';
import { FilterButton } from '../filters/FilterButton';
import type { FilterField } from '../filters/operators';
import { capitalize, formatValue } from '../ui/format';
import { Section, Toolbar } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { ErrorAlert, Loading } from '../ui/states';
import type { Status } from './queries';

const OF_PASSAGES: FilterField[] = [
  { name: 'document', kind: 'string' },
  { name: 'heading', kind: 'string' },
  { name: 'text', kind: 'string' },
  { name: 'page', kind: 'number' },
];

function Result({ hit: { id, title, score, fields } }: { hit: Schemas['KnowledgeResult'] }) {
  return (
    <Paper component="li" withBorder p="sm" style={{ listStyle: 'none', overflowWrap: 'anywhere' }}>
      <Group gap={8} wrap="nowrap" align="baseline">
        <Text fw={600} flex={1}>
          {title}
        </Text>
        {title !== id && (
          <Text size="xs" c="dimmed" ff="monospace">
            {id}
          </Text>
        )}
        <Badge color="gray" flex="none">
          {score.toFixed(2)}
        </Badge>
      </Group>
      {Object.entries(fields)
        .filter(([, value]) => value !== title)
        .map(([name, value]) => (
          <Text key={name} lineClamp={4} mt={2}>
            <Text span inherit c="dimmed">
              {name}:{' '}
            </Text>
            {formatValue(value)}
          </Text>
        ))}
    </Paper>
  );
}

export function Playground({ status, spec }: { status: Status; spec: Body<'knowledge_source'> }) {
  const { name, catalog, state, synced_at } = status;
  const [{ q = '', where }, setParams] = useSearchParams();
  const [filtering, setFiltering] = useState(false);
  const given = [...(spec.details ?? []), ...(spec.fields ?? [])].map((field) => field.toLowerCase());
  const columns = useCatalogs().data?.find((one) => one.name === catalog)?.columns ?? [];
  const isAsked = q.trim() !== '';
  const { data, error } = useQuery({
    queryKey: ['knowledge', 'search', name, q, where, state === 'ready' && synced_at],
    meta: { topics: ['definitions'] },
    queryFn: ({ signal }) =>
      unwrap(
        api.POST('/knowledge/{name}/search', {
          params: { path: { name } },
          body: { query: q, where },
          signal,
        }),
      ),
    enabled: isAsked,
    placeholderData: keepPreviousData,
  });

  return (
    <Section title="Try a search" description="These are the results that an agent would get.">
      <Toolbar>
        <SearchBox label="Ask as a customer would" delay={300} w={380} />
        <FilterButton
          fields={
            catalog ? columns.filter((column) => given.includes(column.name.toLowerCase())) : OF_PASSAGES
          }
          value={where ?? ''}
          opened={filtering}
          onOpenedChange={setFiltering}
          onChange={(where) => setParams({ where })}
        />
      </Toolbar>
      <ErrorAlert error={error} />
      {isAsked && !error && !data && <Loading rows={3} />}
      {isAsked && data?.warning && <Alert color="yellow">{capitalize(data.warning)}</Alert>}
      {isAsked && data?.results.length === 0 && <Text c="dimmed">Nothing was found.</Text>}
      {isAsked && data && data.results.length > 0 && (
        <Stack component="ol" aria-label="Results" gap={8} m={0} p={0}>
          {data.results.map((hit) => (
            <Result key={hit.id} hit={hit} />
          ))}
        </Stack>
      )}
    </Section>
  );
}
