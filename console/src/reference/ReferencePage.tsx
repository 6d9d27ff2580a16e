import { Button, Stack, Title } from '@mantine/core';
import { IconDownload, IconMapQuestion } from '@tabler/icons-react';

import { apiUrl } from '../api/client';
import { Page } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { EmptyState, Loaded } from '../ui/states';
import { Contents } from './Contents';
import { definitionBodies, type Reference, useReference } from './document';
import { Fields, Prose } from './Fields';
import { Overview } from './Overview';
import classes from './reference.module.css';
import { RouteView } from './RouteView';
import { resolve } from './schema';

function Article({ reference, topic }: { reference: Reference; topic?: string }) {
  if (!topic) return <Overview reference={reference} />;
  const route = reference.sections
    .flatMap(({ routes }) => routes)
    .find(({ operationId }) => operationId === topic);
  if (route) return <RouteView route={route} reference={reference} />;
  if (!definitionBodies(reference).includes(topic)) {
    return (
      <EmptyState icon={IconMapQuestion} color="gray" title="There is no such route">
        Pick one from the list.
      </EmptyState>
    );
  }
  const body = resolve(reference.schemas[topic], reference.schemas);
  return (
    <Stack gap={8}>
      <Title order={2} fz="lg">
        {topic}
      </Title>
      <Prose text={body.description} />
      <Fields schema={body} book={reference.schemas} />
    </Stack>
  );
}

export function ReferencePage() {
  const [{ topic }] = useSearchParams();
  const download = (
    <Button
      component="a"
      download
      href={apiUrl('/openapi.json')}
      variant="default"
      leftSection={<IconDownload size={16} />}
    >
      OpenAPI document
    </Button>
  );
  return (
    <Page
      title="API reference"
      description="Everything that the console does, your own programs can do."
      actions={download}
    >
      <Loaded query={useReference()}>
        {(reference) => (
          <div className={classes.reference}>
            <Contents reference={reference} />
            <Stack key={topic} component="article" gap="lg" maw={820}>
              <Article reference={reference} topic={topic} />
            </Stack>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
