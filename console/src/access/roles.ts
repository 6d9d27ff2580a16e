// Roles and scopes, in the words of the people who choose them.
import type { Schemas } from '../api/client';
import type { Scope } from '../api/session';
import { capitalize } from '../ui/format';

export type Role = Schemas['Role'];

export const ROLES: Record<Role, string> = {
  support: 'Answers customers in the inbox and decides approvals. Sees nothing else.',
  viewer: 'Reads agents, catalogs, people, chats, logs and usage.',
  editor: 'Also edits and runs agents, changes catalogs and people, and answers customers.',
  admin: 'Also manages providers, budgets, the team and keys.',
};

export const ROLE_CHOICES = (Object.keys(ROLES) as Role[]).map((role) => ({
  value: role,
  label: capitalize(role),
}));

export const SCOPES: Record<Scope, string> = {
  'runs:start': 'Run agents',
  'runs:read': 'Read logs and usage',
  'definitions:read': 'Read agents and settings',
  'definitions:write': 'Edit and publish agents',
  'catalogs:read': 'Read and download catalogs',
  'catalogs:write': 'Import, edit and fill catalogs',
  'people:read': 'Read people, their journeys and their messages',
  'people:write': 'Track, import and erase people, and start journeys',
  'inbox:read': 'Read chats and approvals',
  'inbox:write': 'Answer chats and decide approvals',
  'system:read': 'Read metrics, nodes and queues',
  'settings:write': 'Change providers and budgets',
  'access:admin': 'Manage the team and keys',
};

/** "an admin", "a viewer" */
export const withArticle = (role: Role) =>
  ({ support: 'a member of support', viewer: 'a viewer', editor: 'an editor', admin: 'an admin' })[role];
