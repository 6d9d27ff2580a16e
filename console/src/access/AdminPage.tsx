import { IconLock } from '@tabler/icons-react';
import type { ComponentProps } from 'react';

import { useCan } from '../api/session';
import { Page } from '../ui/Page';
import { EmptyState } from '../ui/states';

/** A page whose content is neither read nor shown unless an admin is looking. */
export function AdminPage(props: ComponentProps<typeof Page>) {
  if (useCan('access:admin')) return <Page {...props} />;
  return (
    <Page title={props.title}>
      <EmptyState icon={IconLock} color="gray" title="Only admins can see this">
        Ask an admin if you need something changed here.
      </EmptyState>
    </Page>
  );
}
