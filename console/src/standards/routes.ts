import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

const getParentRoute = () => appRoute;
const standards = () => import('./standards');

export const standardRoutes = [
  createRoute({
    getParentRoute,
    path: 'standards',
    validateSearch: searchParams('q', 'archived', 'add'),
    component: lazyRouteComponent(standards, 'Standards'),
  }),
  createRoute({
    getParentRoute,
    path: 'standards/$name',
    validateSearch: searchParams('tab', 'version', 'journey', 'show'),
    component: lazyRouteComponent(standards, 'Standard'),
  }),
  createRoute({
    getParentRoute,
    path: 'evaluations/$id',
    validateSearch: searchParams('show'),
    component: lazyRouteComponent(() => import('./EvaluationPage'), 'EvaluationPage'),
  }),
] as const;
