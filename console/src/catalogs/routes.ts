import { createRoute, lazyRouteComponent } from '@tanstack/react-router';

import { appRoute } from '../app/routes';
import { searchParams } from '../ui/search';

const list = createRoute({
  getParentRoute: () => appRoute,
  path: 'catalogs',
  validateSearch: searchParams('q', 'agent'),
  component: lazyRouteComponent(() => import('./CatalogList'), 'CatalogList'),
});

const catalog = createRoute({
  getParentRoute: () => appRoute,
  path: 'catalogs/$name',
  validateSearch: searchParams('q', 'filter', 'sort', 'order', 'field', 'state', 'row', 'column', 'only'),
  remountDeps: ({ params }) => params,
  component: lazyRouteComponent(() => import('./CatalogPage'), 'CatalogPage'),
});

const review = createRoute({
  getParentRoute: () => appRoute,
  path: 'catalogs/$name/imports/$id',
  validateSearch: searchParams('agent'),
  remountDeps: ({ params }) => params,
  component: lazyRouteComponent(() => import('./imports/ImportPage'), 'ImportPage'),
});

const newField = createRoute({
  getParentRoute: () => appRoute,
  path: 'catalogs/$name/new-field',
  validateSearch: searchParams('agent', 'q'),
  component: lazyRouteComponent(() => import('./fields/FieldPage'), 'NewFieldPage'),
});

const field = createRoute({
  getParentRoute: () => appRoute,
  path: 'catalogs/$name/fields/$field',
  remountDeps: ({ params }) => params,
  component: lazyRouteComponent(() => import('./fields/FieldPage'), 'FieldPage'),
});

export const catalogRoutes = [list, catalog, review, newField, field] as const;
