// A test's cases, with what each side made of them.
import { Anchor, Badge, Chip, Group, Pill, Stack, Text, Title } from '@mantine/core';

import { DataTable } from '../../ui/DataTable';
import { formatNumber, plural } from '../../ui/format';
import { useSearchParams } from '../../ui/search';
import { ShowMore } from '../../ui/ShowMore';
import { Loaded, NoMatch } from '../../ui/states';
import { inBrief } from '../../ui/values';
import { useResults } from '../queries';
import classes from '../testsets.module.css';
import { type Attempt, expectationOf, type Report, type Result, sideNames, titleOf } from '../wording';
import { Mark } from './Grades';
import { RESULTS_ID, useFilter } from './filter';
import { languageName } from './Languages';
import { ResultDrawer } from './ResultDrawer';

function gist({ output, failure, transcript, grades }: Attempt): string {
  if (failure) return failure.message;
  if (transcript.length === 0) return inBrief(output);
  const met = grades.filter(({ status, overruled }) => (overruled?.status ?? status) === 'passed').length;
  return `${met} of ${plural(grades.length, 'outcome')}, in ${plural(transcript.length, 'message')}`;
}

function Filters({ report: { test, comparison } }: { report: Report }) {
  const { filter, narrow } = useFilter(test);
  const { side, status, change, language, expected, actual } = filter;
  const score = test.sides[side]?.score;
  const views = [
    { value: 'all', label: 'All', count: test.cases },
    { value: 'worse', label: 'Got worse', count: comparison?.worse },
    { value: 'better', label: 'Got better', count: comparison?.better },
    { value: 'failed', label: 'Failed', count: score?.failed },
    { value: 'inconclusive', label: 'Inconclusive', count: score?.inconclusive },
    { value: 'passed', label: 'Passed', count: score?.passed },
  ];
  const other = expected
    ? `Expected ${expected}, got ${actual || 'no answer'}`
    : language && languageName(language);
  const shown = status ?? change ?? (other ? '' : 'all');
  return (
    <Group gap={6}>
      <Title order={2} mr={8}>
        Cases
      </Title>
      <Chip.Group value={shown} onChange={(show) => narrow({ show: show === 'all' ? null : show })}>
        <Group gap={6} role="radiogroup" aria-label="Show">
          {views
            .filter(({ value, count }) => count || value === shown)
            .map(({ value, label, count }) => (
              <Chip key={value} value={value} size="xs" variant="light">
                {label} · {formatNumber(count ?? 0)}
              </Chip>
            ))}
        </Group>
      </Chip.Group>
      {other && (
        <Pill
          withRemoveButton
          removeButtonProps={{ 'aria-label': 'Remove this filter', 'aria-hidden': false, tabIndex: 0 }}
          onRemove={() => narrow({})}
        >
          {other}
        </Pill>
      )}
    </Group>
  );
}

export function Results({ report }: { report: Report }) {
  const { test } = report;
  const [params, setParams] = useSearchParams();
  const { filter, narrow } = useFilter(test);
  const query = useResults(test.id, filter);
  const open = (place?: number) => setParams({ case: place?.toString() });

  const title = ({ place, case: one, change }: Result) => (
    <Group gap={8} wrap="nowrap">
      <Anchor component="button" data-row-link className={classes.opener} onClick={() => open(place)}>
        {titleOf(one)}
      </Anchor>
      {change === 'better' && (
        <Badge color="green" visibleFrom="xs">
          Better
        </Badge>
      )}
      {change === 'worse' && (
        <Badge color="red" visibleFrom="xs">
          Worse
        </Badge>
      )}
    </Group>
  );
  const expectation = ({ case: one }: Result) => (
    <Text c="dimmed" truncate>
      {expectationOf(one) || '–'}
    </Text>
  );
  const answer = (attempt: Attempt | undefined) =>
    attempt && (
      <Group gap={6} wrap="nowrap">
        <Mark status={attempt.status} />
        <Text truncate>{gist(attempt)}</Text>
      </Group>
    );

  return (
    <Stack gap="sm" id={RESULTS_ID} mih={240}>
      <Filters report={report} />
      <Loaded query={query}>
        {(rows) =>
          rows.length === 0 ? (
            <NoMatch what="cases" onClear={() => narrow({})} />
          ) : (
            <div className={classes.fixed}>
              <DataTable
                label="Results"
                rows={rows}
                rowKey={({ place }) => place}
                columns={[
                  { header: 'Case', width: '38%', cell: title },
                  { header: 'Expects', from: 'sm', cell: expectation },
                  ...sideNames(test).map((header, side) => ({
                    header,
                    cell: ({ sides }: Result) => answer(sides[side]),
                  })),
                ]}
              />
            </div>
          )
        }
      </Loaded>
      <ShowMore query={query} />
      {params.case && (
        <ResultDrawer
          test={test}
          place={Number(params.case)}
          listed={query.data?.map(({ place }) => place) ?? []}
          onOpen={open}
        />
      )}
    </Stack>
  );
}
