import type { ReactNode } from 'react';

import { hasStatus } from '../api/client';
import { NotFoundPage } from '../ui/ErrorPage';
import { Page } from '../ui/Page';
import { Loaded } from '../ui/states';
import { type Catalog, useCatalog } from './catalog';

export const CATALOGS = { label: 'Catalogs', to: '/catalogs' } as const;

/** A page about a catalog, once that is read. */
export function WithCatalog({ name, children }: { name: string; children: (catalog: Catalog) => ReactNode }) {
  const query = useCatalog(name);
  if (hasStatus(query.error, 404)) return <NotFoundPage what="catalog" />;
  if (query.data) return children(query.data);
  return (
    <Page title={name} parent={CATALOGS} width="full">
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}
