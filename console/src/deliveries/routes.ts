import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

export const FILTERS = ['q', 'state', 'channel', 'journey', 'step', 'profile'] as const;

const list = createRoute({
  getParentRoute: () => appRoute,
  path: 'deliveries',
  validateSearch: searchParams(...FILTERS),
  component: lazyRouteComponent(() => import('./DeliveryList'), 'DeliveryList'),
});

const suppressions = createRoute({
  getParentRoute: () => appRoute,
  path: 'deliveries/suppressions',
  validateSearch: searchParams('q'),
  component: lazyRouteComponent(() => import('./Suppressions'), 'Suppressions'),
});

const one = createRoute({
  getParentRoute: () => appRoute,
  path: 'deliveries/$id',
  component: lazyRouteComponent(() => import('./DeliveryPage'), 'DeliveryPage'),
});

export const deliveryRoutes = [list, suppressions, one] as const;
