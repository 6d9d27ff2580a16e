import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

const list = createRoute({
  getParentRoute: () => appRoute,
  path: 'alerts',
  validateSearch: searchParams('q', 'state'),
  component: lazyRouteComponent(() => import('./AlertList'), 'AlertList'),
});

export const alertRoutes = [list] as const;
