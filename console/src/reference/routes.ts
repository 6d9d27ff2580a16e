import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

const reference = createRoute({
  getParentRoute: () => appRoute,
  path: 'reference',
  validateSearch: searchParams('q', 'topic'),
  component: lazyRouteComponent(() => import('./ReferencePage'), 'ReferencePage'),
});

export const referenceRoutes = [reference] as const;
