// Roles and scopes, in the words of the people who choose them.
import type { Schemas } from '../api/client';
import type { Scope } from '../api/session';

export type Role = Schemas['Role'];

export const ROLES: Record<Role, string> = {
  viewer: 'Reads agents, catalogs, logs and usage.',
  editor: 'Also edits and runs agents, and changes catalogs.',
  admin: 'Also manages providers, budgets, people and keys.',
};

export const SCOPES: Record<Scope, string> = {
  'runs:start': 'Run agents',
  'runs:read': 'Read logs and usage',
  'definitions:read': 'Read agents and settings',
  'definitions:write': 'Edit and publish agents',
  'catalogs:read': 'Read and download catalogs',
  'catalogs:write': 'Import, edit and fill catalogs',
  'settings:write': 'Change providers and budgets',
  'access:admin': 'Manage people and keys',
};

/** "an admin", "a viewer" */
export const withArticle = (role: Role) => `${role === 'viewer' ? 'a' : 'an'} ${role}`;
