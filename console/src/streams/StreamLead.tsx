// Above a stream's form: its backlog, its last error, and a test.
import { Alert, SimpleGrid, Text } from '@mantine/core';
import { IconAlertCircle } from '@tabler/icons-react';

import { api, unwrap } from '../api/client';
import type { Form } from '../settings/edits';
import { WebhookTest } from '../settings/WebhookTest';
import { errorMessage, formatNumber } from '../ui/format';
import { Stat } from '../ui/Page';
import { RelativeTime } from '../ui/RelativeTime';
import { useStreamStatus } from './queries';

const when = (label: string, time: string) => (
  <>
    {label} <RelativeTime time={time} />
  </>
);

export function StreamLead({ name, dirty, readOnly }: Form<'event_stream'> & { dirty: boolean }) {
  const status = useStreamStatus(name);
  if (!status) return null;
  const { backlog, max_backlog, oldest_at, sent, sent_at, dropped, error, error_at, failing_since } = status;
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 3 }} spacing="sm">
        <Stat
          label="Waiting"
          value={formatNumber(backlog)}
          hint={oldest_at ? when('The oldest is from', oldest_at) : 'It has caught up'}
        />
        <Stat label="Sent" value={formatNumber(sent)} hint={sent_at ? when('Last', sent_at) : 'None yet'} />
        <Stat
          label="Dropped"
          value={formatNumber(dropped)}
          hint={`Only past ${formatNumber(max_backlog)} waiting`}
        />
      </SimpleGrid>
      {error && failing_since && (
        <Alert color="red" title="Its receiver is failing" icon={<IconAlertCircle size={16} />}>
          <Text style={{ overflowWrap: 'anywhere' }}>{errorMessage(error)}</Text>
          {when('The first failure was', failing_since)}. Events wait here, and Errand keeps trying.
        </Alert>
      )}
      {error && error_at && !failing_since && (
        <Text c="dimmed" style={{ overflowWrap: 'anywhere' }}>
          {when('Last error,', error_at)}: {error}
        </Text>
      )}
      {!readOnly && (
        <WebhookTest
          label="Send a test event"
          unsaved={dirty}
          send={() => unwrap(api.POST('/event-streams/{name}/test', { params: { path: { name } } }))}
        />
      )}
    </>
  );
}
