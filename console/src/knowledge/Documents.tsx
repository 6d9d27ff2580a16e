import { Alert, Text } from '@mantine/core';
import { Dropzone } from '@mantine/dropzone';
import { useMutation, useQuery } from '@tanstack/react-query';

import { RemoveButton } from '../agents/form/fields';
import { allPages, api, type Schemas, unwrap } from '../api/client';
import { useCan } from '../api/session';
import { sendFile } from '../api/upload';
import { confirm } from '../ui/confirm';
import { type Column, DataTable } from '../ui/DataTable';
import { capitalize, errorMessage, formatBytes, formatNumber } from '../ui/format';
import { TextLink } from '../ui/links';
import { Section } from '../ui/Page';
import { RelativeTime } from '../ui/RelativeTime';
import { Loaded } from '../ui/states';
import { refreshKnowledge } from './queries';

type Document = Schemas['KnowledgeDocument'];

const COLUMNS: Column<Document>[] = [
  { header: 'Name', cell: ({ name }) => name },
  { header: 'Passages', align: 'right', cell: ({ passages }) => formatNumber(passages) },
  { header: 'Size', align: 'right', from: 'sm', cell: ({ bytes }) => formatBytes(bytes) },
  { header: 'Added', align: 'right', from: 'sm', cell: ({ added_at }) => <RelativeTime time={added_at} /> },
];

/** One after another. Gives the faults of those that were refused. */
async function sendAll(source: string, files: File[]): Promise<string[]> {
  const faults: string[] = [];
  for (const file of files) {
    await sendFile(
      `/knowledge/${source}/documents`,
      file,
      new AbortController().signal,
      () => undefined,
    ).catch((error: unknown) => faults.push(errorMessage(error)));
    await refreshKnowledge();
  }
  return faults;
}

export function Documents({ source: name }: { source: string }) {
  const canWrite = useCan('catalogs:write');
  const query = useQuery({
    queryKey: ['knowledge', 'documents', name],
    queryFn: () =>
      allPages((page) =>
        unwrap(api.GET('/knowledge/{name}/documents', { params: { path: { name }, query: page } })),
      ),
  });
  const upload = useMutation({ mutationFn: (files: File[]) => sendAll(name, files) });
  const remove = useMutation({
    mutationFn: (id: string) =>
      unwrap(api.DELETE('/knowledge/{name}/documents/{id}', { params: { path: { name, id } } })),
    onSuccess: refreshKnowledge,
  });
  const ask = async (id: string) => {
    const question = {
      title: `Remove ${id}?`,
      body: 'Agents will no longer find it.',
      action: 'Remove',
      danger: true,
    };
    if (await confirm(question)) remove.mutate(id);
  };
  const removal: Column<Document> = {
    header: 'Remove',
    hideHeader: true,
    width: 48,
    cell: (row) => <RemoveButton what={row.name} onClick={() => void ask(row.name)} />,
  };

  return (
    <Section title="Documents">
      {canWrite && (
        <Dropzone
          onDrop={(files) => upload.mutate(files)}
          loading={upload.isPending}
          inputProps={{ 'aria-label': 'Add documents', accept: '.md,.markdown,.txt,.html,.htm,.pdf' }}
          ta="center"
        >
          <Text fw={500}>Drop documents here, or click to choose</Text>
          <Text size="xs" c="dimmed">
            Markdown, text, HTML or PDF, up to 20 MB. One with a name that is here already replaces it.
          </Text>
        </Dropzone>
      )}
      {canWrite && (
        <Text size="xs" c="dimmed">
          Is your FAQ a spreadsheet? Import it on{' '}
          <TextLink to="/catalogs" size="xs">
            Catalogs
          </TextLink>
          , then choose it below, under “What it searches”.
        </Text>
      )}
      {upload.data?.map((fault, index) => (
        <Alert key={index} color="red">
          {capitalize(fault)}
        </Alert>
      ))}
      <Loaded query={query}>
        {(rows) =>
          rows.length > 0 ? (
            <DataTable
              label="Documents"
              rows={rows}
              rowKey={(row) => row.name}
              columns={canWrite ? [...COLUMNS, removal] : COLUMNS}
            />
          ) : (
            !canWrite && <Text c="dimmed">None has been added yet.</Text>
          )
        }
      </Loaded>
    </Section>
  );
}
