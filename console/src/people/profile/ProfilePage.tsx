import { Badge, Button, Group, Stack, Text } from '@mantine/core';
import { IconPencil, IconTrash } from '@tabler/icons-react';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Link, useNavigate, useParams } from '@tanstack/react-router';
import { useState } from 'react';

import { api, hasStatus, unwrap } from '../../api/client';
import { refresh } from '../../api/live';
import { queryClient } from '../../api/queries';
import { useCan } from '../../api/session';
import classes from '../../catalogs/catalogs.module.css';
import { PersonChats } from '../../chats/PersonChats';
import { PersonDeliveries } from '../../deliveries/PersonDeliveries';
import { PersonJourneys } from '../../journeys/people/PersonJourneys';
import { confirm } from '../../ui/confirm';
import { NotFoundPage } from '../../ui/ErrorPage';
import { formatDate, formatNumber, plural } from '../../ui/format';
import { notify } from '../../ui/notify';
import { Page, Section } from '../../ui/Page';
import { Loaded } from '../../ui/states';
import { Facts } from '../../ui/values';
import { type Profile, profileQuery } from '../queries';
import { attributeFacts, formatAmount } from '../wording';
import { Consent } from './Consent';
import { ExportButton } from './ExportButton';
import { ProfileDialog } from './ProfileDialog';
import { Timeline } from './Timeline';

type Fact = [string, string];

function Details({ profile }: { profile: Profile }) {
  const { attributes, external_id, aliases, devices, events, created_at } = profile;
  const { standard, custom } = attributeFacts(attributes);
  const bought = events.find(({ name }) => name === 'purchase');
  return (
    <>
      <Section title="Profile">
        <Facts
          items={[
            ...standard,
            external_id != null && ['External id', external_id],
            ...aliases.map(({ alias_label, alias_name }): Fact => [`Alias: ${alias_label}`, alias_name]),
            devices > 0 && ['Devices', formatNumber(devices)],
            bought !== undefined && [
              'Revenue',
              `${formatAmount(bought.revenue)} in ${plural(bought.count, 'purchase')}`,
            ],
            ['Created', formatDate(created_at)],
          ]}
        />
      </Section>
      {custom.length > 0 && (
        <Section title="Custom attributes">
          <Facts items={custom} />
        </Section>
      )}
    </>
  );
}

function Segments({ names }: { names: string[] }) {
  return (
    <Section title="Segments">
      {names.length === 0 && <Text c="dimmed">They are in none.</Text>}
      {names.length > 0 && (
        <Group gap={6}>
          {names.map((name) => (
            <Link key={name} to="/segments/$name" params={{ name }}>
              <Badge color="accent" style={{ cursor: 'inherit' }}>
                {name}
              </Badge>
            </Link>
          ))}
        </Group>
      )}
    </Section>
  );
}

function Actions({ profile }: { profile: Profile }) {
  const { id, label } = profile;
  const navigate = useNavigate();
  const [editing, setEditing] = useState(false);
  const erase = useMutation({
    // The page goes first, so that nothing asks for them once they are gone.
    async mutationFn() {
      await navigate({ to: '/people', replace: true });
      await unwrap(api.DELETE('/profiles/{id}', { params: { path: { id } } }));
      queryClient.removeQueries({ queryKey: profileQuery(id).queryKey });
      await refresh('people');
      notify(`${label} is erased.`);
    },
  });
  const ask = async () => {
    const body =
      'Their profile, events, messages, conversations, agent runs and test cases go for good, and they leave every journey. If they have unsubscribed, that still holds for their address.';
    if (await confirm({ title: `Erase ${label}?`, body, action: 'Erase', danger: true })) erase.mutate();
  };
  return (
    <>
      <Button variant="default" leftSection={<IconTrash size={16} />} onClick={() => void ask()}>
        Erase
      </Button>
      <Button variant="default" leftSection={<IconPencil size={16} />} onClick={() => setEditing(true)}>
        Edit
      </Button>
      {editing && <ProfileDialog profile={profile} onClose={() => setEditing(false)} />}
    </>
  );
}

export function ProfilePage() {
  const { id } = useParams({ from: '/app/people/$id' });
  // A change of attributes alone sends no live update.
  const query = useQuery({ ...profileQuery(id), refetchInterval: 10_000 });
  const canWrite = useCan('people:write');
  if (hasStatus(query.error, 404)) return <NotFoundPage what="person" />;
  return (
    <Page
      title={query.data?.label ?? 'Person'}
      parent={{ label: 'People', to: '/people' }}
      actions={
        query.data && (
          <>
            <ExportButton id={id} />
            {canWrite && <Actions profile={query.data} />}
          </>
        )
      }
    >
      <Loaded query={query}>
        {(profile) => (
          <div className={classes.split}>
            <Stack gap="md">
              <PersonJourneys profile={id} />
              <PersonChats profile={id} />
              <PersonDeliveries profile={id} />
              <Timeline id={id} />
            </Stack>
            <Stack gap="md">
              <Details profile={profile} />
              <Consent profile={profile} />
              <Segments names={profile.segments} />
            </Stack>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
