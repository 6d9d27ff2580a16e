import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

const list = createRoute({
  getParentRoute: () => appRoute,
  path: 'agents',
  validateSearch: searchParams('q', 'status', 'tag'),
  component: lazyRouteComponent(() => import('./AgentList'), 'AgentList'),
});

const gallery = createRoute({
  getParentRoute: () => appRoute,
  path: 'agents/new',
  component: lazyRouteComponent(() => import('./Gallery'), 'Gallery'),
});

const agent = createRoute({
  getParentRoute: () => appRoute,
  path: 'agents/$name',
  validateSearch: searchParams('tab', 'view', 'version'),
  remountDeps: ({ params }) => params.name,
  component: lazyRouteComponent(() => import('./editor/AgentPage'), 'AgentPage'),
});

export const agentRoutes = [list, gallery, agent] as const;
