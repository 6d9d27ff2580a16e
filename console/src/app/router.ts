// Every feature's routes, in one tree.
import { createRoute, createRouter, redirect } from '@tanstack/react-router';

import { accessRoutes, accessSettingsRoutes, publicRoutes } from '../access/routes';
import { agentRoutes } from '../agents/routes';
import { alertRoutes } from '../alerts/routes';
import { catalogRoutes } from '../catalogs/routes';
import { chatRoutes } from '../chats/routes';
import { conversationRoutes } from '../conversations/routes';
import { deliveryRoutes } from '../deliveries/routes';
import { journeyRoutes } from '../journeys/routes';
import { knowledgeRoutes } from '../knowledge/routes';
import { logRoutes } from '../logs/routes';
import { peopleRoutes, peopleSettingsRoutes } from '../people/routes';
import { referenceRoutes } from '../reference/routes';
import { settingsRoutes } from '../settings/routes';
import { standardRoutes } from '../standards/routes';
import { systemRoutes } from '../system/routes';
import { testRoutes } from '../testsets/routes';
import { toolRoutes } from '../tools/routes';
import { ErrorPage, NotFoundPage } from '../ui/ErrorPage';
import { Loading } from '../ui/states';
import { usageRoutes } from '../usage/routes';
import { appRoute, rootRoute, settingsRoute } from './routes';

const home = createRoute({
  getParentRoute: () => appRoute,
  path: '/',
  beforeLoad(): void {
    throw redirect({ href: '/agents', replace: true });
  },
});

const settingsHome = createRoute({
  getParentRoute: () => settingsRoute,
  path: '/',
  beforeLoad(): void {
    throw redirect({ href: '/settings/providers', replace: true });
  },
});

const unknown = createRoute({ getParentRoute: () => appRoute, path: '$', component: NotFoundPage });

const routeTree = rootRoute.addChildren([
  ...publicRoutes,
  appRoute.addChildren([
    home,
    ...agentRoutes,
    ...toolRoutes,
    ...catalogRoutes,
    ...knowledgeRoutes,
    ...journeyRoutes,
    ...standardRoutes,
    ...testRoutes,
    ...peopleRoutes,
    ...conversationRoutes,
    ...chatRoutes,
    ...deliveryRoutes,
    ...logRoutes,
    ...usageRoutes,
    ...alertRoutes,
    ...systemRoutes,
    ...referenceRoutes,
    ...accessRoutes,
    settingsRoute.addChildren([
      settingsHome,
      ...settingsRoutes,
      ...peopleSettingsRoutes,
      ...accessSettingsRoutes,
    ]),
    unknown,
  ]),
]);

export const router = createRouter({
  routeTree,
  defaultPreload: 'intent',
  defaultErrorComponent: ErrorPage,
  defaultNotFoundComponent: NotFoundPage,
  defaultPendingComponent: Loading,
  scrollRestoration: true,
  // Search parameters stay text. Read as JSON, which is the default, `007` and long ids would change.
  parseSearch: (search) => Object.fromEntries(new URLSearchParams(search)),
  stringifySearch(search: Record<string, unknown>) {
    const given = Object.entries(search).filter(([, value]) => value != null && value !== '');
    const text = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
    return text && `?${text}`;
  },
});

declare module '@tanstack/react-router' {
  interface Register {
    router: typeof router;
  }
}
