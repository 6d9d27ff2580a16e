import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

const getParentRoute = () => appRoute;
const tools = () => import('./tools');

export const toolRoutes = [
  createRoute({
    getParentRoute,
    path: 'tools',
    validateSearch: searchParams('q', 'archived', 'add'),
    component: lazyRouteComponent(tools, 'Tools'),
  }),
  createRoute({
    getParentRoute,
    path: 'tools/$name',
    validateSearch: searchParams('tab'),
    component: lazyRouteComponent(tools, 'Tool'),
  }),
] as const;
