import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

const usage = createRoute({
  getParentRoute: () => appRoute,
  path: 'usage',
  validateSearch: searchParams('period', 'by', 'agent', 'model', 'q'),
  component: lazyRouteComponent(() => import('./UsagePage'), 'UsagePage'),
});

export const usageRoutes = [usage] as const;
