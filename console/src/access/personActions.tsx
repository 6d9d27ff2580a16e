// What an admin can do to a person or an invitation, each with the question that comes first.
import { Text } from '@mantine/core';

import { api, type Schemas, unwrap } from '../api/client';
import { queryClient } from '../api/queries';
import { sessionQuery } from '../api/session';
import { confirm } from '../ui/confirm';
import { formatDateTime } from '../ui/format';
import { notify } from '../ui/notify';
import { keysQuery, refreshed } from './queries';
import { type Role, withArticle } from './roles';
import { showOnce } from './ShownOnce';

type User = Schemas['User'];

const at = ({ id }: { id: string }) => ({ params: { path: { id } } });

export const actorId = (user: User) => `user:${user.id}`;

export async function changeRole(user: User, role: Role, isMe: boolean) {
  const question = {
    title: 'Give up being an admin?',
    body: 'You will lose this page at once, and only another admin can give it back.',
    action: `Become ${withArticle(role)}`,
    danger: true,
  };
  if (isMe && !(await confirm(question))) return;
  await unwrap(api.PUT('/users/{id}/role', { ...at(user), body: { role } }));
  await (isMe ? queryClient.invalidateQueries(sessionQuery) : refreshed(null));
  notify(`${user.name} is now ${withArticle(role)}.`);
}

export async function makeResetLink(user: User) {
  const link = await unwrap(api.POST('/users/{id}/reset', at(user)));
  showOnce('Send this reset link', {
    label: 'Reset link',
    secret: link.url,
    about: (
      <>
        With this link, <b>{user.name}</b> chooses a new password. The old one works until then. The link
        works once, until {formatDateTime(link.expires_at)}.
      </>
    ),
  });
}

export async function remove(user: User) {
  const keys = (await queryClient.fetchQuery(keysQuery)).filter((key) => key.created_by_id === actorId(user));
  const body = (
    <>
      They are signed out at once. The versions that they saved stay.
      {keys.length > 0 && (
        <Text mt="sm">
          The API keys that they made keep working until you revoke them:{' '}
          <b>{keys.map((key) => key.name).join(', ')}</b>.
        </Text>
      )}
    </>
  );
  if (!(await confirm({ title: `Remove ${user.name}?`, body, action: 'Remove', danger: true }))) return;
  await unwrap(api.DELETE('/users/{id}', at(user))).then(refreshed);
  notify(`${user.name} is removed.`);
}

export async function withdraw(invitation: Schemas['Invitation']) {
  await unwrap(api.DELETE('/invitations/{id}', at(invitation))).then(refreshed);
  notify(`The link for ${invitation.email} no longer works.`);
}
