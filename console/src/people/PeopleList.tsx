import { Button } from '@mantine/core';
import { IconPlus, IconUsers } from '@tabler/icons-react';
import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { useState } from 'react';

import { api, unwrap } from '../api/client';
import { useCan } from '../api/session';
import { FilterButton } from '../filters/FilterButton';
import { TextLink } from '../ui/links';
import { Page, Toolbar } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { ShowMore } from '../ui/ShowMore';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { AudienceSize } from './AudienceSize';
import { useAudienceFields } from './fields';
import { ImportButton, Unfinished } from './imports/ImportButton';
import { PeopleTable } from './PeopleTable';
import { ProfileDialog } from './profile/ProfileDialog';

function People() {
  const [{ q, where }, setParams] = useSearchParams();
  const isNarrowed = Boolean(q || where);
  const query = useInfiniteQuery({
    // A search can read every profile, so only the plain list follows each event.
    queryKey: [isNarrowed ? 'people-search' : 'people', 'list', q, where],
    queryFn: ({ pageParam: cursor, signal }) =>
      unwrap(api.GET('/profiles', { params: { query: { search: q, where, cursor, limit: 50 } }, signal })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
  });
  const none = isNarrowed ? (
    <NoMatch what="people" onClear={() => setParams({ q: null, where: null })} />
  ) : (
    <EmptyState icon={IconUsers} title="No people yet">
      Drop a CSV or Excel file of your customers on this page, or have your app call <code>/users/track</code>{' '}
      as it would for Braze. See the{' '}
      <TextLink to="/reference" underline="always">
        API reference
      </TextLink>
      .
    </EmptyState>
  );
  return (
    <Loaded query={query}>
      {({ pages }) => {
        const people = pages.flatMap((page) => page.items);
        if (people.length === 0) return none;
        return (
          <>
            <PeopleTable label="People" people={people} />
            <ShowMore query={query} />
          </>
        );
      }}
    </Loaded>
  );
}

export function PeopleList() {
  const canWrite = useCan('people:write');
  const [{ q, where, add }, setParams] = useSearchParams();
  const [filtering, setFiltering] = useState(false);
  const fields = useAudienceFields();

  const actions = canWrite && (
    <>
      <ImportButton />
      <Button leftSection={<IconPlus size={16} />} onClick={() => setParams({ add: '1' })}>
        Add person
      </Button>
    </>
  );
  return (
    <Page
      title="People"
      description="Your customers, what they did, and what they agreed to."
      actions={actions}
    >
      {canWrite && <Unfinished />}
      <Toolbar end={!q && <AudienceSize where={where} />}>
        <SearchBox label="Search people" delay={350} />
        <FilterButton
          fields={fields}
          value={where ?? ''}
          onChange={(where) => setParams({ where })}
          opened={filtering}
          onOpenedChange={setFiltering}
        />
      </Toolbar>
      <People />
      {canWrite && add && <ProfileDialog onClose={() => setParams({ add: null })} />}
    </Page>
  );
}
