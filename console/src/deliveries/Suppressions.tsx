import { Button, Text } from '@mantine/core';
import { IconBan } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../api/client';
import { refresh } from '../api/live';
import { useCan } from '../api/session';
import { MEDIA } from '../people/wording';
import { confirm } from '../ui/confirm';
import { type Column, DataTable } from '../ui/DataTable';
import { RowLink } from '../ui/links';
import { Page, Toolbar } from '../ui/Page';
import { RelativeTime } from '../ui/RelativeTime';
import { useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { ShowMore } from '../ui/ShowMore';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import classes from './deliveries.module.css';
import { useSuppressions } from './queries';

type Suppression = Schemas['Suppression'];

const CAUSES = {
  rejected: {
    label: 'Rejected for good',
    risk: 'Sending to addresses that do not exist harms your standing as a sender.',
  },
  stopped: {
    label: 'Replied STOP',
    risk: 'Do this only if they asked, or the number has a new owner. It opts nobody in.',
  },
};

function Lift({ id, address, cause }: Suppression) {
  const lift = useMutation({
    mutationFn: () => unwrap(api.DELETE('/suppressions/{id}', { params: { path: { id } } })),
    onSettled: () => refresh('deliveries'),
  });
  const ask = async () => {
    const title = `Lift the suppression of ${address ?? 'this address'}?`;
    if (await confirm({ title, body: CAUSES[cause].risk, action: 'Lift it', danger: true })) lift.mutate();
  };
  return (
    useCan('people:write') && (
      <Button size="xs" variant="default" loading={lift.isPending} onClick={() => void ask()}>
        Lift
      </Button>
    )
  );
}

const COLUMNS: Column<Suppression>[] = [
  {
    header: 'Address',
    cell: ({ address, delivery }) =>
      delivery ? (
        <RowLink to="/deliveries/$id" params={{ id: delivery }} className={classes.wrap}>
          {address}
        </RowLink>
      ) : (
        <Text c="dimmed">Kept only as a hash</Text>
      ),
  },
  { header: 'For', from: 'xs', cell: ({ medium }) => MEDIA[medium] },
  { header: 'Why', cell: ({ cause }) => CAUSES[cause].label },
  {
    header: 'Since',
    from: 'sm',
    align: 'right',
    cell: ({ created_at }) => <RelativeTime time={created_at} />,
  },
  { header: 'Actions', hideHeader: true, align: 'right', width: 80, cell: (row) => <Lift {...row} /> },
];

export function Suppressions() {
  const [{ q }, setParams] = useSearchParams();
  const query = useSuppressions(q);
  const none = q ? (
    <NoMatch what="addresses" onClear={() => setParams({ q: null })} />
  ) : (
    <EmptyState icon={IconBan} title="No address is suppressed">
      An address comes here when its mail server or carrier rejects it for good, or when its owner replies
      STOP.
    </EmptyState>
  );
  return (
    <Page
      title="Suppressions"
      parent={{ label: 'Deliveries', to: '/deliveries' }}
      description="Addresses that nothing is sent to, whoever has them."
    >
      <Toolbar>
        <SearchBox label="Email or phone, in full" delay={300} />
      </Toolbar>
      <Loaded query={query}>
        {(rows) =>
          rows.length > 0 ? (
            <DataTable label="Suppressions" rows={rows} rowKey={({ id }) => id} columns={COLUMNS} />
          ) : (
            none
          )
        }
      </Loaded>
      <ShowMore query={query} />
    </Page>
  );
}
