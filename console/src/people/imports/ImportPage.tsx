// An import of people from its upload to its end.
import { Group, Loader, Paper, Progress, Stack, Text } from '@mantine/core';
import { IconCircleCheck } from '@tabler/icons-react';
import { useParams } from '@tanstack/react-router';

import { hasStatus } from '../../api/client';
import { NotFoundPage } from '../../ui/ErrorPage';
import { formatNumber, plural } from '../../ui/format';
import { ButtonLink } from '../../ui/links';
import { Page } from '../../ui/Page';
import { EmptyState, Loaded } from '../../ui/states';
import { type Import, type Report, useImport } from './imports';
import { Faults } from './Preview';
import { Review } from './Review';

function Committing({ upload: { rows, report } }: { upload: Import }) {
  return (
    <Paper withBorder px="md" py={56}>
      <Stack maw={440} mx="auto" gap="sm">
        <Group gap={8} role="status">
          <Loader size={16} />
          <Text fw={500}>
            Importing{report ? `: ${formatNumber(rows)} of ${plural(report.rows, 'row')}` : '…'}
          </Text>
        </Group>
        <Progress aria-label="Import" value={report ? (100 * rows) / Math.max(report.rows, 1) : 0} />
        <Text c="dimmed">It goes on if you leave this page.</Text>
      </Stack>
    </Paper>
  );
}

function Done({ report }: { report: Report }) {
  const { added, updated, rejected } = report;
  const open = <ButtonLink to="/people">Open People</ButtonLink>;
  return (
    <>
      <EmptyState icon={IconCircleCheck} color="green" title="This file is imported" action={open}>
        {plural(added, 'person', 'people')} added, {formatNumber(updated)} updated
        {rejected > 0 && `, ${plural(rejected, 'row')} rejected`}.
      </EmptyState>
      <Faults report={report} />
    </>
  );
}

export function ImportPage() {
  const { id } = useParams({ from: '/app/people/imports/$id' });
  const query = useImport(id);
  if (hasStatus(query.error, 404)) return <NotFoundPage what="import" />;
  return (
    <Page
      title={query.data ? `Import ${query.data.file}` : 'Import'}
      parent={{ label: 'People', to: '/people' }}
    >
      <Loaded query={query}>
        {(upload) =>
          upload.state === 'done' && upload.report ? (
            <Done report={upload.report} />
          ) : upload.state === 'importing' ? (
            <Committing upload={upload} />
          ) : (
            <Review upload={upload} />
          )
        }
      </Loaded>
    </Page>
  );
}
