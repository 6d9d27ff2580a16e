import { createRoute, lazyRouteComponent, type RouteComponent } from '@tanstack/react-router';

import { settingsRoute } from '../app/routes';
import { searchParams } from '../ui/search';

const getParentRoute = () => settingsRoute;

const list = <const Path extends string>(path: Path, component: RouteComponent) =>
  createRoute({ getParentRoute, path, component, validateSearch: searchParams('q', 'archived', 'add') });

const form = <const Path extends string>(path: Path, component: RouteComponent) =>
  createRoute({ getParentRoute, path, component, validateSearch: searchParams('tab') });

const providers = () => import('./providers/providers');
const brands = () => import('./brands');
const contentBlocks = () => import('./contentBlocks');
const credentials = () => import('../tools/credentials');
const channels = () => import('../channels/channels');
const identities = () => import('../triggers/identities');
const streams = () => import('../streams/streams');

export const settingsRoutes = [
  list('providers', lazyRouteComponent(providers, 'Providers')),
  form('providers/$name', lazyRouteComponent(providers, 'Provider')),
  form(
    'models',
    lazyRouteComponent(() => import('./workspace/ModelsPage'), 'ModelsPage'),
  ),
  form(
    'budgets',
    lazyRouteComponent(() => import('./workspace/BudgetsPage'), 'BudgetsPage'),
  ),
  form(
    'retention',
    lazyRouteComponent(() => import('./workspace/RetentionPage'), 'RetentionPage'),
  ),
  list('brands', lazyRouteComponent(brands, 'Brands')),
  form('brands/$name', lazyRouteComponent(brands, 'Brand')),
  list('content-blocks', lazyRouteComponent(contentBlocks, 'ContentBlocks')),
  form('content-blocks/$name', lazyRouteComponent(contentBlocks, 'ContentBlock')),
  list('credentials', lazyRouteComponent(credentials, 'Credentials')),
  form('credentials/$name', lazyRouteComponent(credentials, 'CredentialPage')),
  list('channels', lazyRouteComponent(channels, 'Channels')),
  form('channels/$name', lazyRouteComponent(channels, 'Channel')),
  list('channel-identities', lazyRouteComponent(identities, 'Identities')),
  form('channel-identities/$name', lazyRouteComponent(identities, 'Identity')),
  form(
    'chat',
    lazyRouteComponent(() => import('../chats/SettingsPage'), 'SettingsPage'),
  ),
  form(
    'delivery-rules',
    lazyRouteComponent(() => import('../deliveries/RulesPage'), 'RulesPage'),
  ),
  form(
    'alerts',
    lazyRouteComponent(() => import('../alerts/RulesPage'), 'RulesPage'),
  ),
  list('event-streams', lazyRouteComponent(streams, 'Streams')),
  form('event-streams/$name', lazyRouteComponent(streams, 'Stream')),
] as const;
