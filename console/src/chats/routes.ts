import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

export const FILTERS = ['view', 'channel', 'workflow', 'profile'] as const;

const getParentRoute = () => appRoute;
const workflows = () => import('../workflows/workflows');

/** It stays mounted from one chat to the next, so that the queue keeps its place. */
const inbox = createRoute({
  getParentRoute,
  path: 'inbox',
  validateSearch: searchParams('view', 'q'),
  component: lazyRouteComponent(() => import('./InboxPage'), 'InboxPage'),
});

export const chatRoutes = [
  inbox.addChildren([createRoute({ getParentRoute: () => inbox, path: '$id' })]),
  createRoute({
    getParentRoute,
    path: 'approvals',
    component: lazyRouteComponent(() => import('./ApprovalsPage'), 'ApprovalsPage'),
  }),
  createRoute({
    getParentRoute,
    path: 'chats',
    validateSearch: searchParams(...FILTERS),
    component: lazyRouteComponent(() => import('./TranscriptList'), 'TranscriptList'),
  }),
  createRoute({
    getParentRoute,
    path: 'chats/$id',
    component: lazyRouteComponent(() => import('./TranscriptPage'), 'TranscriptPage'),
  }),
  createRoute({
    getParentRoute,
    path: 'workflows',
    validateSearch: searchParams('q', 'archived', 'add', 'days'),
    component: lazyRouteComponent(workflows, 'Workflows'),
  }),
  createRoute({
    getParentRoute,
    path: 'workflows/$name',
    validateSearch: searchParams('tab'),
    component: lazyRouteComponent(workflows, 'Workflow'),
  }),
] as const;
