import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute, settingsRoute } from '../app/routes';
import { searchParams } from '../ui/search';

const inApp = { getParentRoute: () => appRoute };
const inSettings = { getParentRoute: () => settingsRoute };
const list = searchParams('q', 'archived', 'add');
const form = searchParams('tab');

const segments = () => import('./segments');
const groups = () => import('./groups');

export const peopleRoutes = [
  createRoute({
    ...inApp,
    path: 'people',
    validateSearch: searchParams('q', 'where', 'add'),
    component: lazyRouteComponent(() => import('./PeopleList'), 'PeopleList'),
  }),
  createRoute({
    ...inApp,
    path: 'people/$id',
    remountDeps: ({ params }) => params,
    component: lazyRouteComponent(() => import('./profile/ProfilePage'), 'ProfilePage'),
  }),
  createRoute({
    ...inApp,
    path: 'people/imports/$id',
    remountDeps: ({ params }) => params,
    component: lazyRouteComponent(() => import('./imports/ImportPage'), 'ImportPage'),
  }),
  createRoute({
    ...inApp,
    path: 'segments',
    validateSearch: list,
    component: lazyRouteComponent(segments, 'Segments'),
  }),
  createRoute({
    ...inApp,
    path: 'segments/$name',
    validateSearch: form,
    component: lazyRouteComponent(segments, 'Segment'),
  }),
] as const;

export const peopleSettingsRoutes = [
  createRoute({
    ...inSettings,
    path: 'subscription-groups',
    validateSearch: list,
    component: lazyRouteComponent(groups, 'Groups'),
  }),
  createRoute({
    ...inSettings,
    path: 'subscription-groups/$name',
    validateSearch: form,
    component: lazyRouteComponent(groups, 'SubscriptionGroup'),
  }),
  createRoute({
    ...inSettings,
    path: 'time-zone',
    validateSearch: form,
    component: lazyRouteComponent(() => import('./TimeZonePage'), 'TimeZonePage'),
  }),
] as const;
