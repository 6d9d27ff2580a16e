import { Text } from '@mantine/core';

import { DataTable } from '../ui/DataTable';
import { TextLink } from '../ui/links';
import { Section } from '../ui/Page';
import { Loaded } from '../ui/states';
import { MESSAGE, STATE, WHEN } from './columns';
import { useDeliveries } from './queries';

/** One person's latest messages, for their own page. */
export function PersonDeliveries({ profile }: { profile: string }) {
  const query = useDeliveries({ profile, limit: 5 });
  const all = query.hasNextPage && (
    <TextLink to="/deliveries" search={{ profile }}>
      See all
    </TextLink>
  );
  return (
    <Section title="Messages" actions={all}>
      <Loaded query={query}>
        {(rows) =>
          rows.length > 0 ? (
            <DataTable
              label="Messages"
              rows={rows}
              rowKey={({ id }) => id}
              columns={[MESSAGE, STATE, WHEN]}
            />
          ) : (
            <Text c="dimmed">They have not been sent any.</Text>
          )
        }
      </Loaded>
    </Section>
  );
}
