import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

const getParentRoute = () => appRoute;
const sources = () => import('./sources');

export const knowledgeRoutes = [
  createRoute({
    getParentRoute,
    path: 'knowledge',
    validateSearch: searchParams('q', 'archived', 'add'),
    component: lazyRouteComponent(sources, 'Sources'),
  }),
  createRoute({
    getParentRoute,
    path: 'knowledge/$name',
    validateSearch: searchParams('tab', 'q', 'where'),
    component: lazyRouteComponent(sources, 'Source'),
  }),
] as const;
