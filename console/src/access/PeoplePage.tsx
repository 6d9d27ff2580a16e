import { ActionIcon, Avatar, Badge, Box, Button, Group, Menu, Select, Text, Tooltip } from '@mantine/core';
import { modals } from '@mantine/modals';
import { IconDots, IconMail, IconPlus } from '@tabler/icons-react';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';

import type { Schemas } from '../api/client';
import { useSession } from '../api/session';
import { type Column, DataTable } from '../ui/DataTable';
import { capitalize } from '../ui/format';
import { MenuLink } from '../ui/links';
import { Toolbar } from '../ui/Page';
import { RelativeTime } from '../ui/RelativeTime';
import { matches, useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { Loaded, NoMatch } from '../ui/states';
import { AdminPage } from './AdminPage';
import { invite, InviteForm } from './InviteForm';
import { actorId, changeRole, makeResetLink, remove, withdraw } from './personActions';
import { peopleQuery, useWaysIn } from './queries';
import { ROLE_CHOICES } from './roles';

type User = Schemas['User'];
type Person = User | Schemas['Invitation'];

const isUser = (person: Person): person is User => 'name' in person;

export function PeoplePage() {
  const action = (
    <Button
      leftSection={<IconPlus size={16} />}
      onClick={() => modals.open({ title: 'Invite someone', children: <InviteForm /> })}
    >
      Invite
    </Button>
  );
  return (
    <AdminPage title="Team" description="Who can sign in, and what each of them may do." actions={action}>
      <Toolbar>
        <SearchBox label="Search people" />
      </Toolbar>
      <People />
    </AdminPage>
  );
}

function People() {
  const [{ q }, setParams] = useSearchParams();
  return (
    <Loaded query={useQuery(peopleQuery)}>
      {({ users, invitations }) => {
        const rows = [...users, ...invitations].filter((person) =>
          matches(q, person.email, person.role, isUser(person) ? person.name : 'invited'),
        );
        if (rows.length === 0) return <NoMatch what="people" onClear={() => setParams({ q: null })} />;
        return <PeopleTable rows={rows} admins={users.filter((user) => user.role === 'admin').length} />;
      }}
    </Loaded>
  );
}

function PeopleTable({ rows, admins }: { rows: Person[]; admins: number }) {
  const me = useSession()?.id;
  const { mutate: act } = useMutation({ mutationFn: (action: () => Promise<void>) => action() });
  const hasPasswords = useWaysIn()?.passwords !== false;
  const isMe = (person: Person) => isUser(person) && actorId(person) === me;

  const role = (user: User) => {
    const isOnlyAdmin = user.role === 'admin' && admins === 1;
    return (
      <Tooltip label="Errand needs an admin. Make someone else one first." disabled={!isOnlyAdmin}>
        <Box w={104}>
          <Select
            aria-label={`Role of ${user.name}`}
            size="xs"
            data={ROLE_CHOICES}
            value={user.role}
            allowDeselect={false}
            disabled={isOnlyAdmin}
            onChange={(role) => role && role !== user.role && act(() => changeRole(user, role, isMe(user)))}
          />
        </Box>
      </Tooltip>
    );
  };

  const actions = (person: Person) =>
    isUser(person) ? (
      <>
        <MenuLink to="/settings/audit" search={{ actor: actorId(person) }}>
          See their changes
        </MenuLink>
        {hasPasswords && (
          <Menu.Item onClick={() => act(() => makeResetLink(person))}>Make a password reset link</Menu.Item>
        )}
        {!isMe(person) && (
          <Menu.Item color="red" onClick={() => act(() => remove(person))}>
            Remove
          </Menu.Item>
        )}
      </>
    ) : (
      <>
        <Menu.Item onClick={() => act(() => invite(person))}>Make a new link</Menu.Item>
        <Menu.Item color="red" onClick={() => act(() => withdraw(person))}>
          Withdraw invitation
        </Menu.Item>
      </>
    );

  const columns: Column<Person>[] = [
    { header: 'Person', cell: (person) => <Identity person={person} isMe={isMe(person)} /> },
    {
      header: 'Role',
      width: 140,
      cell: (person) => (isUser(person) ? role(person) : capitalize(person.role)),
    },
    {
      header: 'Last sign-in',
      width: 140,
      from: 'sm',
      cell: (person) => <RelativeTime time={isUser(person) ? person.signed_in_at : null} />,
    },
    {
      header: 'Actions',
      hideHeader: true,
      width: 52,
      cell: (person) => <RowMenu of={person.email}>{actions(person)}</RowMenu>,
    },
  ];
  return <DataTable label="People" rows={rows} rowKey={(person) => person.email} columns={columns} />;
}

function Identity({ person, isMe }: { person: Person; isMe: boolean }) {
  const user = isUser(person) ? person : undefined;
  return (
    <Group gap="sm" wrap="nowrap">
      <Avatar name={user?.name} color={user ? 'accent' : 'gray'} size={32} visibleFrom="xs" aria-hidden>
        {!user && <IconMail size={16} />}
      </Avatar>
      <Box style={{ overflowWrap: 'anywhere' }}>
        <Group gap={6}>
          <Text fw={500}>{user?.name ?? person.email}</Text>
          {isMe && <Badge>You</Badge>}
          {!user && <Badge color="yellow">Invited</Badge>}
        </Group>
        <Text size="xs" c="dimmed">
          {isUser(person) ? (
            person.email
          ) : (
            <>
              By {person.invited_by}. The link expires <RelativeTime time={person.expires_at} />.
            </>
          )}
        </Text>
      </Box>
    </Group>
  );
}

function RowMenu({ of, children }: { of: string; children: ReactNode }) {
  return (
    <Menu>
      <Menu.Target>
        <ActionIcon aria-label={`Actions for ${of}`}>
          <IconDots size={16} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>{children}</Menu.Dropdown>
    </Menu>
  );
}
