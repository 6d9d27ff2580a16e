// What committing an import would do and spend, and the button that does it.
import { Alert, Button, Group, Loader, Text } from '@mantine/core';
import { IconSparkles } from '@tabler/icons-react';
import { useNavigate } from '@tanstack/react-router';

import { useCan } from '../../api/session';
import { confirm } from '../../ui/confirm';
import { formatNumber, plural } from '../../ui/format';
import { Section } from '../../ui/Page';
import { ErrorAlert } from '../../ui/states';
import { formatPrice, Tally } from '../Tally';
import { acceptedRows, type Import, type Report, useCommit, useDiscard } from './imports';

function Spending({ fills }: Pick<Report, 'fills'>) {
  const busy = fills.filter(({ runs }) => runs > 0);
  if (busy.length === 0) return null;
  return (
    <Alert color="accent" role="note" title="Agents will fill these rows" icon={<IconSparkles size={16} />}>
      {busy.map((fill) => (
        <Text key={fill.field}>
          {fill.field}: up to {plural(fill.runs, 'run')}, {formatPrice(fill)}
        </Text>
      ))}
    </Alert>
  );
}

interface SummaryProps {
  upload: Import;
  report: Report | null;
  isNew: boolean;
  reading: boolean;
}

export function Summary({ upload, report, isNew, reading }: SummaryProps) {
  const canWrite = useCan('catalogs:write');
  const navigate = useNavigate();
  const name = upload.catalog;
  const commit = useCommit(upload);
  const discard = useDiscard(upload, () =>
    navigate({ to: isNew ? '/catalogs' : '/catalogs/$name', params: { name }, replace: true }),
  );

  const start = async () => {
    const removal = {
      title: `Remove ${plural(report?.removed ?? 0, 'row')} from ${name}?`,
      body: 'They go for good, with their hand edits and the values that agents wrote.',
      action: 'Import and remove',
      danger: true,
    };
    if (!report?.removed || (await confirm(removal))) commit.mutate();
  };

  return (
    <Section title={isNew ? `This creates ${name}` : `This updates ${name}`}>
      {report && (
        <Tally
          label="Rows"
          lines={[
            { label: 'New rows', count: report.added, color: 'green', always: true },
            { label: 'Changed', count: report.changed, color: 'blue', always: !isNew },
            { label: 'Unchanged', count: report.unchanged },
            { label: 'Not in the file, and kept', count: report.kept },
            { label: 'Not in the file, and removed', count: report.removed, color: 'red' },
            { label: 'Rejected', count: report.rejected, color: 'yellow' },
          ]}
        />
      )}
      {report && <Spending fills={report.fills} />}
      {reading && (
        <Group gap={8} role="status" aria-label="Loading">
          <Loader size={14} />
          <Text c="dimmed">
            Reading the file{upload.rows > 0 ? `: ${formatNumber(upload.rows)} rows` : '…'}
          </Text>
        </Group>
      )}
      <ErrorAlert error={commit.error} />
      {canWrite && (
        <Group gap={8}>
          <Button
            flex={1}
            disabled={reading || !report}
            loading={commit.isPending}
            onClick={() => void start()}
          >
            Import {report && plural(acceptedRows(report), 'row')}
          </Button>
          <Button variant="default" onClick={() => discard.mutate()}>
            Discard
          </Button>
        </Group>
      )}
    </Section>
  );
}
