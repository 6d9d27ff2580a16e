import { Alert, Stack, Text } from '@mantine/core';
import { useParams } from '@tanstack/react-router';

import { hasStatus } from '../api/client';
import logClasses from '../logs/logs.module.css';
import { NotFoundPage } from '../ui/ErrorPage';
import { errorMessage, formatDateTime, sentence } from '../ui/format';
import { TextLink } from '../ui/links';
import { Page, Section } from '../ui/Page';
import { Loaded } from '../ui/states';
import { Facts } from '../ui/values';
import { DeliveryState } from './columns';
import { Decision } from './Decision';
import { MessageContent } from './MessageView';
import { useDelivery } from './queries';
import { type Delivery, STATE_COLORS } from './wording';

const VERDICTS: Partial<Record<Delivery['state'], string>> = {
  retrying: 'It will be tried again',
  skipped: 'It was not sent',
  failed: 'It could not be delivered',
  unknown: 'It may or may not have arrived',
  dismissed: 'It may or may not have arrived, and was left at that',
};

function Details({ delivery }: { delivery: Delivery }) {
  const { id, profile, label, channel, journey, step, entry, attempts, next_try_at, provider_id } = delivery;
  const link = (to: string, text: string, search = {}) => (
    <TextLink to={to} search={search}>
      {text}
    </TextLink>
  );
  return (
    <Section title="Details">
      <Facts
        items={[
          ['Person', link(`/people/${profile}`, label)],
          ['Channel', link(`/settings/channels/${channel}`, channel)],
          journey === '' && entry !== '0' && ['Reply in', link(`/chats/${entry}`, `Chat ${entry}`)],
          journey !== '' && [
            'Journey',
            link(`/journeys/${journey}`, journey, entry === '0' ? {} : { entry }),
          ],
          step !== '' && ['Step', sentence(step)],
          ['Created', formatDateTime(delivery.created_at)],
          attempts > 1 && ['Tries', attempts],
          next_try_at != null && ['Next try', formatDateTime(next_try_at)],
          delivery.is_clicked && ['Clicked', 'Yes'],
          ['Id', id],
          provider_id != null && ['Provider’s id', provider_id],
        ]}
      />
    </Section>
  );
}

export function DeliveryPage() {
  const { id } = useParams({ from: '/app/deliveries/$id' });
  const query = useDelivery(id);
  if (hasStatus(query.error, 404)) return <NotFoundPage what="delivery" />;
  return (
    <Page
      title={query.data ? `To ${query.data.label}` : 'Delivery'}
      parent={{ label: 'Deliveries', to: '/deliveries' }}
      badges={query.data && <DeliveryState state={query.data.state} />}
      actions={query.data && <Decision delivery={query.data} />}
    >
      <Loaded query={query}>
        {({ content, ...delivery }) => (
          <div className={logClasses.run}>
            <Stack miw={0} gap="sm">
              {delivery.reason && (
                <Alert color={STATE_COLORS[delivery.state]} title={VERDICTS[delivery.state]}>
                  {errorMessage(delivery.reason)}
                </Alert>
              )}
              {content && (
                <MessageContent medium={delivery.medium} address={delivery.address} content={content} />
              )}
              {delivery.has_expired && (
                <Text c="dimmed">What it said has outlived the workspace’s retention period.</Text>
              )}
              {delivery.is_sandbox && (
                <Text size="xs" c="dimmed">
                  Its channel is a sandbox, so nobody got it.
                </Text>
              )}
            </Stack>
            <Details delivery={delivery} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
