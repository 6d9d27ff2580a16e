import { IconSparkles } from '@tabler/icons-react';
import { useParams } from '@tanstack/react-router';

import { useCan } from '../api/session';
import { ButtonLink } from '../ui/links';
import { Page } from '../ui/Page';
import type { Catalog } from './catalog';
import { CatalogMenu } from './CatalogMenu';
import { FieldList } from './fields/FieldList';
import { ImportButton } from './imports/ImportButton';
import { Unfinished } from './imports/Unfinished';
import { Rows } from './rows/Rows';
import { CATALOGS, WithCatalog } from './WithCatalog';

function Actions({ catalog: { name } }: { catalog: Catalog }) {
  return (
    <>
      {useCan('catalogs:write') && (
        <>
          <ImportButton into={name} />
          <ButtonLink
            to="/catalogs/$name/new-field"
            params={{ name }}
            leftSection={<IconSparkles size={16} />}
          >
            Add agent field
          </ButtonLink>
        </>
      )}
      <CatalogMenu name={name} />
    </>
  );
}

export function CatalogPage() {
  const { name } = useParams({ from: '/app/catalogs/$name' });
  return (
    <WithCatalog name={name}>
      {(catalog) => (
        <Page
          title={name}
          parent={CATALOGS}
          description={catalog.description}
          actions={<Actions catalog={catalog} />}
          width="full"
          fill
        >
          <Unfinished name={name} />
          <FieldList catalog={catalog} />
          <Rows catalog={catalog} />
        </Page>
      )}
    </WithCatalog>
  );
}
