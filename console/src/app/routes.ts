// The routes that features hang theirs on.
import { createRootRoute, createRoute, redirect } from '@tanstack/react-router';

import { queryClient } from '../api/queries';
import { sessionQuery } from '../api/session';
import { Frame } from './Frame';
import { Root } from './Root';
import { SettingsFrame } from './SettingsFrame';

const FOR_SUPPORT = /^\/(inbox|approvals|account)(\/|$)/;

/** The parent of pages that need no session, and have no sidebar. */
export const rootRoute = createRootRoute({ component: Root });

/** The parent of pages inside the frame, for someone who is signed in. */
export const appRoute = createRoute({
  getParentRoute: () => rootRoute,
  id: 'app',
  async beforeLoad({ location }): Promise<void> {
    const session = await queryClient.ensureQueryData(sessionQuery);
    if (session?.role === 'support' && !FOR_SUPPORT.test(location.pathname)) {
      const chat = /^\/chats(\/\d+)$/.exec(location.pathname)?.[1] ?? '';
      throw redirect({ href: `/inbox${chat}`, replace: true });
    }
    if (session) return;
    const next = location.href === '/' ? '' : `?${new URLSearchParams({ next: location.href })}`;
    throw redirect({ href: `/sign-in${next}`, replace: true });
  },
  component: Frame,
});

/** The parent of pages under /settings. */
export const settingsRoute = createRoute({
  getParentRoute: () => appRoute,
  path: 'settings',
  component: SettingsFrame,
});
