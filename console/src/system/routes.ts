import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';

const system = createRoute({
  getParentRoute: () => appRoute,
  path: 'system',
  component: lazyRouteComponent(() => import('./SystemPage'), 'SystemPage'),
});

export const systemRoutes = [system] as const;
