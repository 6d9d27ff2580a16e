import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { queryClient } from '../api/queries';
import { appRoute, rootRoute, settingsRoute } from '../app/routes';
import { searchParams } from '../ui/search';
import { openLink, returnFromProvider } from './entering';
import { waysInQuery } from './queries';

const loader = () => queryClient.prefetchQuery(waysInQuery);

export const publicRoutes = [
  createRoute({
    getParentRoute: () => rootRoute,
    path: 'sign-in',
    validateSearch: searchParams('next'),
    loader,
    component: lazyRouteComponent(() => import('./SignInPage'), 'SignInPage'),
  }),
  createRoute({
    getParentRoute: () => rootRoute,
    path: 'join',
    beforeLoad: ({ location }) => openLink(location.hash),
    loader,
    component: lazyRouteComponent(() => import('./JoinPage'), 'JoinPage'),
  }),
  createRoute({
    getParentRoute: () => rootRoute,
    path: 'sign-in/callback',
    beforeLoad: ({ location }) => returnFromProvider(location.searchStr),
    component: lazyRouteComponent(() => import('./ReturnPage'), 'ReturnPage'),
  }),
] as const;

export const accessRoutes = [
  createRoute({
    getParentRoute: () => appRoute,
    path: 'account',
    component: lazyRouteComponent(() => import('./AccountPage'), 'AccountPage'),
  }),
] as const;

export const accessSettingsRoutes = [
  createRoute({
    getParentRoute: () => settingsRoute,
    path: 'people',
    validateSearch: searchParams('q'),
    component: lazyRouteComponent(() => import('./PeoplePage'), 'PeoplePage'),
  }),
  createRoute({
    getParentRoute: () => settingsRoute,
    path: 'single-sign-on',
    validateSearch: searchParams('tab'),
    component: lazyRouteComponent(() => import('./SignOnPage'), 'SignOnPage'),
  }),
  createRoute({
    getParentRoute: () => settingsRoute,
    path: 'keys',
    validateSearch: searchParams('q'),
    component: lazyRouteComponent(() => import('./KeysPage'), 'KeysPage'),
  }),
  createRoute({
    getParentRoute: () => settingsRoute,
    path: 'audit',
    validateSearch: searchParams('q', 'actor', 'action', 'days'),
    component: lazyRouteComponent(() => import('./AuditPage'), 'AuditPage'),
  }),
] as const;
