import { Alert, Button } from '@mantine/core';
import { IconBan, IconHelpCircle, IconSend, IconX } from '@tabler/icons-react';

import { useChannels } from '../channels/queries';
import { usePublishedNames } from '../definitions/hooks';
import { choices, UrlSelect } from '../logs/UrlSelect';
import { type Column, DataTable } from '../ui/DataTable';
import { plural, sentence } from '../ui/format';
import { ButtonLink, TextLink } from '../ui/links';
import { Page, Toolbar } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { SearchBox } from '../ui/SearchBox';
import { ShowMore } from '../ui/ShowMore';
import { EmptyState, Loaded, NoMatch } from '../ui/states';
import { CHANNEL, JOURNEY, MESSAGE, STATE, TO, WHEN } from './columns';
import { Decision } from './Decision';
import { useDeliveries } from './queries';
import { FILTERS } from './routes';
import { type Delivery, STATE_COLORS } from './wording';

const DECISION: Column<Delivery> = {
  header: 'Decision',
  hideHeader: true,
  from: 'sm',
  cell: (delivery) => <Decision delivery={delivery} size="xs" />,
};

function Unknown() {
  const { data = [], hasNextPage } = useDeliveries({ state: 'unknown' });
  if (data.length === 0) return null;
  return (
    <Alert color="yellow" icon={<IconHelpCircle size={16} />}>
      {hasNextPage && 'More than '}
      {plural(data.length, 'message')} may or may not have arrived. Errand sends none of those again unless
      you ask.{' '}
      <TextLink to="/deliveries" search={{ state: 'unknown' }} c="inherit">
        Review them
      </TextLink>
    </Alert>
  );
}

function Filters() {
  const [{ channel, journey, step, profile }, setParams] = useSearchParams();
  const channels = useChannels().data?.map(({ name }) => name) ?? [];
  const journeys = usePublishedNames('journey');
  const chip = (param: string, text: string) => (
    <Button
      variant="light"
      rightSection={<IconX size={14} aria-label="Remove" />}
      onClick={() => setParams({ [param]: null })}
    >
      {text}
    </Button>
  );
  return (
    <Toolbar>
      <SearchBox label="Email, phone or id, in full" delay={300} />
      <UrlSelect
        param="state"
        label="State"
        placeholder="Any state"
        data={choices(Object.keys(STATE_COLORS), sentence)}
      />
      <UrlSelect
        param="channel"
        label="Channel"
        placeholder="Any channel"
        data={choices([...channels, channel])}
      />
      <UrlSelect
        param="journey"
        label="Journey"
        placeholder="Any journey"
        clears="step"
        data={choices([...journeys, journey])}
      />
      {step && chip('step', `Step: ${sentence(step)}`)}
      {profile && chip('profile', 'One person')}
    </Toolbar>
  );
}

export function DeliveryList() {
  const [params, setParams] = useSearchParams();
  const { q: search, channel, journey, step, profile } = params;
  const state = params.state as Delivery['state'] | undefined;
  const query = useDeliveries({ search, state, channel, journey, step, profile });
  const columns = [
    MESSAGE,
    STATE,
    TO,
    CHANNEL,
    JOURNEY,
    WHEN,
    ...(state === 'unknown' || state === 'failed' ? [DECISION] : []),
  ];

  const suppressions = (
    <ButtonLink to="/deliveries/suppressions" variant="default" leftSection={<IconBan size={16} />}>
      Suppressions
    </ButtonLink>
  );
  const channels = (
    <ButtonLink to="/settings/channels" variant="default">
      See the channels
    </ButtonLink>
  );
  const none = FILTERS.some((name) => params[name]) ? (
    <NoMatch
      what="deliveries"
      onClear={() => setParams(Object.fromEntries(FILTERS.map((name) => [name, null])))}
    />
  ) : (
    <EmptyState icon={IconSend} title="Nothing has been sent yet" action={channels}>
      Each message from a journey is listed here, with what it said and what became of it. A sandbox channel
      sends its messages nowhere else.
    </EmptyState>
  );
  return (
    <Page title="Deliveries" description="Every message, and what became of it." actions={suppressions}>
      {state !== 'unknown' && <Unknown />}
      <Filters />
      <Loaded query={query}>
        {(rows) =>
          rows.length > 0 ? (
            <DataTable label="Deliveries" rows={rows} rowKey={({ id }) => id} columns={columns} />
          ) : (
            none
          )
        }
      </Loaded>
      <ShowMore query={query} />
    </Page>
  );
}
