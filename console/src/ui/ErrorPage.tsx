import { Button } from '@mantine/core';
import { IconAlertTriangle, IconMapQuestion } from '@tabler/icons-react';

import { errorMessage } from './format';
import { ButtonLink } from './links';
import { Page } from './Page';
import { EmptyState } from './states';

/** `what` is a singular, such as "agent". */
export function NotFoundPage({ what = 'page' }: { what?: string; data?: unknown }) {
  const home = (
    <ButtonLink to="/agents" variant="default">
      Go to agents
    </ButtonLink>
  );
  return (
    <Page title="Not found">
      <EmptyState icon={IconMapQuestion} color="gray" title={`There is no such ${what}`} action={home}>
        The address may be mistyped, or what it pointed to is gone.
      </EmptyState>
    </Page>
  );
}

export function ErrorPage({ error }: { error: unknown }) {
  const reload = (
    <Button variant="default" onClick={() => location.reload()}>
      Reload
    </Button>
  );
  return (
    <Page title="Something went wrong">
      <EmptyState icon={IconAlertTriangle} color="red" title="This page could not be shown" action={reload}>
        {errorMessage(error)}
      </EmptyState>
    </Page>
  );
}
