import { Button, Checkbox, Select, Text } from '@mantine/core';

import { useAgents } from '../agents/queries';
import { useModels } from '../api/models';
import { useDefinitions } from '../definitions/hooks';
import { Toolbar } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { isFiltered, NO_FILTERS } from './filters';
import classes from './logs.module.css';
import { isReason, REASONS, type Run, sourceLabel, SOURCES, versionLabel } from './outcomes';
import { TimeFilter } from './TimeFilter';
import { choices, UrlSelect } from './UrlSelect';

const OUTCOMES = [
  {
    group: 'State',
    items: [
      { value: 'succeeded', label: 'Succeeded' },
      { value: 'failed', label: 'Failed' },
      { value: 'running', label: 'Running' },
      { value: 'queued', label: 'Queued' },
      { value: 'cancelled', label: 'Cancelled' },
    ],
  },
  { group: 'Cause', items: Object.entries(REASONS).map(([value, { label }]) => ({ value, label })) },
];

function OutcomeFilter() {
  const [{ state, reason }, setParams] = useSearchParams();
  return (
    <Select
      aria-label="Outcome"
      placeholder="Any outcome"
      className={classes.filter}
      clearable
      data={OUTCOMES}
      maxDropdownHeight={480}
      comboboxProps={{ width: 340, position: 'bottom-start' }}
      value={reason ?? state ?? null}
      onChange={(picked) =>
        setParams(
          picked && isReason(picked) ? { state: null, reason: picked } : { state: picked, reason: null },
        )
      }
      renderOption={({ option: { value, label } }) => (
        <div>
          {label}
          {isReason(value) && (
            <Text size="xs" c="dimmed">
              {REASONS[value].meaning}
            </Text>
          )}
        </div>
      )}
    />
  );
}

/** `seen` are the runs in view, the only place to learn of enriched files and of models no longer in use. */
export function LogFilters({ seen }: { seen: Run[] }) {
  const [params, setParams] = useSearchParams();
  const agents = useAgents().data ?? [];
  const rated = Object.keys(useModels().data?.rates ?? {});
  const models = [...rated, ...[...agents, ...seen].map(({ model }) => model)]
    .filter((model) => model !== 'auto')
    .sort();
  const catalogs = useDefinitions('catalog').data ?? [];
  const journeys = useDefinitions('journey').data ?? [];
  const latest = agents.find(({ name }) => name === params.agent)?.latest ?? 0;
  const versions = Array.from({ length: latest + 1 }, (_, back) => String(latest - back));
  const sources = [
    ...SOURCES.keys(),
    ...catalogs.map(({ name }) => `catalog:${name}`),
    ...journeys.map(({ name }) => `journey:${name}`),
    ...seen.map(({ source }) => source),
  ];

  return (
    <Toolbar>
      <SearchBox label="Subject or run number" param="subject" delay={300} w={200} />
      <UrlSelect
        param="agent"
        label="Agent"
        placeholder="Any agent"
        data={choices([...agents.map(({ name }) => name), params.agent])}
        clears="version"
      />
      {(params.agent || params.version) && (
        <UrlSelect
          param="version"
          label="Version"
          placeholder="Any version"
          data={choices([...versions, params.version], (version) => versionLabel(Number(version)))}
        />
      )}
      <OutcomeFilter />
      <UrlSelect
        param="source"
        label="Source"
        placeholder="Any source"
        data={choices([...sources, params.source], sourceLabel)}
      />
      <UrlSelect
        param="model"
        label="Model"
        placeholder="Any model"
        data={choices([...models, params.model])}
      />
      <TimeFilter />
      <Checkbox
        label="With warnings"
        size="xs"
        mx={4}
        checked={params.warned === 'true'}
        onChange={(event) => setParams({ warned: event.currentTarget.checked ? 'true' : null })}
      />
      {isFiltered(params) && (
        <Button variant="subtle" color="gray" size="xs" onClick={() => setParams(NO_FILTERS)}>
          Reset
        </Button>
      )}
    </Toolbar>
  );
}
