import { Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';

import { api, unwrap } from '../../api/client';
import { DataTable } from '../../ui/DataTable';
import { Section } from '../../ui/Page';
import { Loaded } from '../../ui/states';
import { entryColumns } from './Entries';

/** The journeys that one person has entered lately, for their own page. */
export function PersonJourneys({ profile }: { profile: string }) {
  const entries = useQuery({
    queryKey: ['journeys', 'of-person', profile],
    queryFn: () => unwrap(api.GET('/entries', { params: { query: { profile } } })),
  });
  return (
    <Section title="Journeys">
      <Loaded query={entries}>
        {({ items }) =>
          items.length > 0 ? (
            <DataTable
              label="Journeys"
              rows={items}
              rowKey={({ id }) => id}
              columns={entryColumns('Journey', 'journey')}
            />
          ) : (
            <Text c="dimmed">They have not entered any.</Text>
          )
        }
      </Loaded>
    </Section>
  );
}
