import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

const getParentRoute = () => appRoute;
const sets = () => import('./sets');

export const testRoutes = [
  createRoute({
    getParentRoute,
    path: 'test-sets',
    validateSearch: searchParams('q', 'archived', 'add', 'agent'),
    component: lazyRouteComponent(sets, 'TestSets'),
  }),
  createRoute({
    getParentRoute,
    path: 'test-sets/$name',
    validateSearch: searchParams('tab', 'version', 'q', 'run'),
    component: lazyRouteComponent(sets, 'TestSet'),
  }),
  createRoute({
    getParentRoute,
    path: 'tests/$id',
    validateSearch: searchParams('show', 'side', 'language', 'field', 'expected', 'actual', 'case'),
    remountDeps: ({ params }) => params.id,
    component: lazyRouteComponent(() => import('./report/TestPage'), 'TestPage'),
  }),
] as const;
