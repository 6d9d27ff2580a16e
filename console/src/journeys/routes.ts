import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

const list = createRoute({
  getParentRoute: () => appRoute,
  path: 'journeys',
  validateSearch: searchParams('q', 'status'),
  component: lazyRouteComponent(() => import('./JourneyList'), 'JourneyList'),
});

const gallery = createRoute({
  getParentRoute: () => appRoute,
  path: 'journeys/new',
  component: lazyRouteComponent(() => import('./Gallery'), 'Gallery'),
});

const journey = createRoute({
  getParentRoute: () => appRoute,
  path: 'journeys/$name',
  validateSearch: searchParams(
    'tab',
    'view',
    'version',
    'step',
    'test',
    'checks',
    'show',
    'entry',
    'profile',
    'state',
    'baseline',
  ),
  remountDeps: ({ params }) => params.name,
  component: lazyRouteComponent(() => import('./editor/JourneyPage'), 'JourneyPage'),
});

export const journeyRoutes = [list, gallery, journey] as const;
