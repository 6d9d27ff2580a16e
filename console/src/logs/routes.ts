import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';
import { FILTERS } from './filters';

const list = createRoute({
  getParentRoute: () => appRoute,
  path: 'logs',
  validateSearch: searchParams(...FILTERS, 'cursor'),
  component: lazyRouteComponent(() => import('./LogList'), 'LogList'),
});

const one = createRoute({
  getParentRoute: () => appRoute,
  path: 'logs/$id',
  validateSearch: searchParams('replay'),
  component: lazyRouteComponent(() => import('./RunPage'), 'RunPage'),
});

export const logRoutes = [list, one] as const;
