// An import from its upload to its end.
import { Group, Loader, Paper, Progress, Stack, Text } from '@mantine/core';
import { IconCircleCheck } from '@tabler/icons-react';
import { useNavigate, useParams } from '@tanstack/react-router';
import { useEffect, useEffectEvent, useState } from 'react';

import { hasStatus } from '../../api/client';
import { refresh } from '../../api/live';
import { NotFoundPage } from '../../ui/ErrorPage';
import { formatNumber, plural } from '../../ui/format';
import { ButtonLink } from '../../ui/links';
import { notify } from '../../ui/notify';
import { Page } from '../../ui/Page';
import { useSearchParams } from '../../ui/search';
import { EmptyState, Loaded } from '../../ui/states';
import { useCatalogs } from '../catalog';
import { CATALOGS } from '../WithCatalog';
import { acceptedRows, type Import, type Report, useImport } from './imports';
import { Rejections } from './Rejections';
import { Review } from './Review';

function outcome(report: Report | null): string {
  const counts = (['added', 'changed', 'removed', 'rejected'] as const).filter((what) => report?.[what]);
  const parts = counts.map((what) => `${plural(report?.[what] ?? 0, 'row')} ${what}`);
  return parts.join(', ') || 'No row changed';
}

function Committing({ upload: { rows, report } }: { upload: Import }) {
  const total = Math.max(report ? acceptedRows(report) : 0, rows, 1);
  return (
    <Paper withBorder px="md" py={56}>
      <Stack maw={440} mx="auto" gap="sm">
        <Group gap={8} role="status">
          <Loader size={16} />
          <Text fw={500}>
            Importing: {formatNumber(rows)} of {plural(total, 'row')}
          </Text>
        </Group>
        <Progress aria-label="Import" value={(100 * rows) / total} />
        <Text c="dimmed">
          The catalog changes all at once, at the end. It goes on if you leave this page.
        </Text>
      </Stack>
    </Paper>
  );
}

/** Someone who watched it end is taken on, to the catalog or to the agent that they came with. */
function Done({ upload, watched }: { upload: Import; watched: boolean }) {
  const [{ agent }] = useSearchParams();
  const navigate = useNavigate();
  const params = { name: upload.catalog };
  const goOn = useEffectEvent(async () => {
    await refresh('catalogs');
    notify(`${upload.file} is imported. ${outcome(upload.report)}.`);
    const to = agent ? '/catalogs/$name/new-field' : '/catalogs/$name';
    await navigate({ to, params, search: { agent }, replace: true });
  });
  useEffect(() => void (watched && goOn()), [watched]);

  if (watched) return <Committing upload={upload} />;
  const open = (
    <ButtonLink to="/catalogs/$name" params={params}>
      Open {upload.catalog}
    </ButtonLink>
  );
  return (
    <>
      <EmptyState icon={IconCircleCheck} color="green" title="This file is imported" action={open}>
        {outcome(upload.report)}.
      </EmptyState>
      {upload.report && <Rejections upload={upload} report={upload.report} />}
    </>
  );
}

export function ImportPage() {
  const { name, id } = useParams({ from: '/app/catalogs/$name/imports/$id' });
  const query = useImport(name, id);
  const catalogs = useCatalogs();
  const [watched, setWatched] = useState(false);
  const upload = query.data;
  const catalog = catalogs.data?.find((other) => other.name === name);
  const parent = catalog ? ({ label: name, to: '/catalogs/$name', params: { name } } as const) : CATALOGS;

  if (upload && upload.state !== 'done' && !watched) setWatched(true);
  if (hasStatus(query.error, 404)) return <NotFoundPage what="import" />;

  return (
    <Page title={upload ? `Import ${upload.file}` : 'Import'} parent={parent}>
      <Loaded query={query}>
        {(upload) =>
          upload.state === 'done' ? (
            <Done upload={upload} watched={watched} />
          ) : upload.state === 'importing' ? (
            <Committing upload={upload} />
          ) : (
            <Loaded query={catalogs}>{() => <Review upload={upload} catalog={catalog} />}</Loaded>
          )
        }
      </Loaded>
    </Page>
  );
}
