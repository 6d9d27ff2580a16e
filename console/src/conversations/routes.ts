import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

export const FILTERS = ['q', 'state', 'agent', 'mode', 'source'] as const;

const getParentRoute = () => appRoute;
const triggers = () => import('../triggers/triggers');

export const conversationRoutes = [
  createRoute({
    getParentRoute,
    path: 'conversations',
    validateSearch: searchParams(...FILTERS, 'start'),
    component: lazyRouteComponent(() => import('./ConversationList'), 'ConversationList'),
  }),
  createRoute({
    getParentRoute,
    path: 'conversations/$id',
    component: lazyRouteComponent(() => import('./ConversationPage'), 'ConversationPage'),
  }),
  createRoute({
    getParentRoute,
    path: 'plans/$id',
    validateSearch: searchParams('tab', 'call'),
    component: lazyRouteComponent(() => import('../plans/PlanPage'), 'PlanPage'),
  }),
  createRoute({
    getParentRoute,
    path: 'testing',
    validateSearch: searchParams('agent', 'conversation', 'run'),
    component: lazyRouteComponent(() => import('./TestingPage'), 'TestingPage'),
  }),
  createRoute({
    getParentRoute,
    path: 'triggers',
    validateSearch: searchParams('q', 'archived', 'add'),
    component: lazyRouteComponent(triggers, 'Triggers'),
  }),
  createRoute({
    getParentRoute,
    path: 'triggers/$name',
    validateSearch: searchParams('tab'),
    component: lazyRouteComponent(triggers, 'Trigger'),
  }),
] as const;
