// Real runs on five rows, of which nothing is saved to the catalog.
import { Badge, Button, Group, Loader, Stack, Text } from '@mantine/core';
import { IconPlayerPlay } from '@tabler/icons-react';

import { same } from '../../definitions/bodies';
import { hasEnded, REASONS } from '../../logs/outcomes';
import { useRun } from '../../logs/queries';
import { DataTable } from '../../ui/DataTable';
import { errorMessage, formatValue, sentence } from '../../ui/format';
import { TextLink } from '../../ui/links';
import { Section } from '../../ui/Page';
import { ErrorAlert } from '../../ui/states';
import { Facts, isRecord } from '../../ui/values';
import { own } from '../catalog';
import type { Draft } from './draft';
import { type FieldPath, useTry } from './fields';

function Values({ values, lines }: { values: [string, unknown][]; lines?: number }) {
  return (
    <Facts
      items={values.map(([name, value]) => [
        name,
        <Text lineClamp={lines}>{formatValue(value) || '–'}</Text>,
      ])}
    />
  );
}

function Answer({ id, outputs }: { id: string; outputs: Draft['outputs'] }) {
  const { data: run, error } = useRun(id);
  if (error) return <Text c="red">{errorMessage(error)}</Text>;
  if (!run || !hasEnded(run)) return <Loader size={14} role="status" aria-label="Loading" />;
  if (run.state !== 'succeeded') {
    const { label, meaning } = run.reason ? REASONS[run.reason] : { label: sentence(run.state), meaning: '' };
    return (
      <Text>
        <Badge component="span" color="red">
          {label}
        </Badge>{' '}
        {meaning}
      </Text>
    );
  }
  const partOf = (output: string) => (isRecord(run.output) ? own(run.output, output) : run.output);
  return (
    <Stack gap={4}>
      <Values values={Object.entries(outputs).map(([output, column]) => [column, partOf(output)])} />
      {run.warnings.map((warning) => (
        <Text key={warning} size="xs" c="yellow">
          {warning}
        </Text>
      ))}
    </Stack>
  );
}

export function Trial({ path, draft, ready }: { path: FieldPath; draft: Draft; ready: boolean }) {
  const trial = useTry(path);
  const { data, variables: tried } = trial;
  const start = (
    <Group gap={8}>
      {data && !same(tried, draft) && <Badge>From before your last change</Badge>}
      <Button
        variant="default"
        leftSection={<IconPlayerPlay size={14} />}
        disabled={!ready}
        loading={trial.isPending}
        onClick={() => trial.mutate(draft)}
      >
        Try five rows
      </Button>
    </Group>
  );
  const link = (id: string) => (
    <TextLink to="/logs/$id" params={{ id }} target="_blank" size="xs" style={{ whiteSpace: 'nowrap' }}>
      View run
    </TextLink>
  );

  return (
    <Section
      title="Try it first"
      description="Up to five real runs. Nothing is written to the catalog."
      actions={start}
    >
      <ErrorAlert error={trial.error} />
      {data?.rows.length === 0 && <Text c="dimmed">With these settings, no row needs the agent.</Text>}
      {data && data.rows.length > 0 && (
        <DataTable
          label="Trial"
          rows={data.rows}
          rowKey={({ item }) => item}
          columns={[
            {
              header: 'It read',
              width: '48%',
              cell: ({ input }) => <Values values={Object.entries(input)} lines={2} />,
            },
            { header: 'It answered', cell: ({ run }) => <Answer id={run} outputs={tried?.outputs ?? {}} /> },
            {
              header: 'Run',
              hideHeader: true,
              align: 'right',
              from: 'xs',
              width: 80,
              cell: ({ run }) => link(run),
            },
          ]}
        />
      )}
    </Section>
  );
}
