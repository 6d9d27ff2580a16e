import { Alert, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { IconAlertTriangle } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { Fragment } from 'react';

import { unlessEmpty } from '../../agents/agent';
import { NumberField } from '../../agents/form/fields';
import { api, type Schemas, unwrap } from '../../api/client';
import { useCan } from '../../api/session';
import { errorAt } from '../../definitions/problems';
import { plural } from '../../ui/format';
import { TextLink } from '../../ui/links';
import { Section } from '../../ui/Page';
import { ErrorAlert } from '../../ui/states';
import type { Form } from '../edits';
import { SinglePage } from '../SinglePage';

type Periods = Schemas['RetentionDays'];
type Setting = keyof Periods;
type Count = Schemas['RetentionCount'];

const MOST_DAYS = 36_500;

const PARTS: { title: string; description: string; fields: [Setting, string, string][] }[] = [
  {
    title: 'Runs',
    description: 'Usage, costs and the answers in catalogs stay.',
    fields: [
      ['run_payloads', 'Inputs and outputs', 'The run stays in the log, and can no longer be replayed.'],
      ['runs', 'Whole runs', 'The run leaves the log.'],
    ],
  },
  {
    title: 'People',
    description: 'Profiles, consent, journeys’ figures, frequency caps and rules of re-entry stay.',
    fields: [
      [
        'events',
        'Events and purchases',
        'No segment or condition sees further back: someone who last bought before then has never bought.',
      ],
      [
        'messages',
        'Messages',
        'What deliveries and in-app messages said, and whole conversations and chats with their runs. Links in emails keep working.',
      ],
      [
        'journey_entries',
        'Finished journey entries',
        'Each person’s path through a journey, with its context.',
      ],
    ],
  },
  {
    title: 'Checks',
    description: 'The latest of each journey and of each test set stays.',
    fields: [
      ['evaluations', 'Evaluations against standards', 'Rulings and waivers stay.'],
      ['tests', 'Tests and their results', 'The cases stay.'],
    ],
  },
];

const COUNTED: Record<Count['what'], (count: number) => string> = {
  run_payloads: (count) => `the input and output of ${plural(count, 'run')}`,
  runs: (count) => plural(count, 'run'),
  events: (count) => plural(count, 'event'),
  deliveries: (count) => `the content of ${plural(count, 'delivery', 'deliveries')}`,
  conversations: (count) => plural(count, 'conversation'),
  chats: (count) => plural(count, 'chat'),
  journey_entries: (count) => plural(count, 'entry', 'entries'),
  evaluations: (count) => plural(count, 'evaluation'),
  tests: (count) => plural(count, 'test'),
};

/** What one period would remove if it were saved now. */
function Effect({ setting, days }: { setting: Setting; days: number }) {
  const [settled] = useDebouncedValue(days, 300);
  const { data, error } = useQuery({
    queryKey: ['retention', setting, settled],
    queryFn: ({ signal }) =>
      unwrap(api.POST('/retention/estimate', { body: { [setting]: settled }, signal })),
  });
  if (error) return <ErrorAlert error={error} />;
  const removed = data?.removes
    .filter(({ count }) => count > 0)
    .map(({ what, count }) => COUNTED[what](count));
  const isCounted = removed !== undefined && settled === days;
  return (
    <div role="status">
      {!isCounted && <Text c="dimmed">Counting what is older…</Text>}
      {isCounted && removed.length === 0 && <Text c="dimmed">Nothing is that old yet.</Text>}
      {isCounted && removed.length > 0 && (
        <Alert color="red" icon={<IconAlertTriangle size={16} />}>
          This period removes {new Intl.ListFormat('en').format(removed)} for good, starting within ten
          minutes of being saved.
        </Alert>
      )}
      {isCounted && data && data.segments.length > 0 && (
        <Alert mt="xs" color="yellow" icon={<IconAlertTriangle size={16} />}>
          These segments look further back, so people will join or leave them as events go, and may enter
          their journeys:{' '}
          {data.segments.map((name, place) => (
            <Fragment key={name}>
              {place > 0 && ', '}
              <TextLink to="/segments/$name" params={{ name }} c="inherit">
                {name}
              </TextLink>
            </Fragment>
          ))}
        </Alert>
      )}
    </div>
  );
}

function Fields({ body, change, problems }: Form<'workspace'>) {
  const canCount = useCan('settings:write');
  const periods = body.retention_days ?? {};
  return PARTS.map(({ fields, ...part }) => (
    <Section key={part.title} {...part}>
      {fields.map(([setting, label, description]) => {
        const days = periods[setting] ?? 0;
        return (
          <Fragment key={setting}>
            <NumberField
              label={label}
              description={description}
              placeholder="For ever"
              allowDecimal={false}
              hideControls
              rightSection={days > 0 && <Text c="dimmed">{days === 1 ? 'day' : 'days'}</Text>}
              rightSectionWidth={48}
              styles={{ wrapper: { maxWidth: 180 } }}
              value={periods[setting]}
              error={errorAt(problems, 'retention_days', setting)}
              onChange={(value) => change({ retention_days: unlessEmpty({ ...periods, [setting]: value }) })}
            />
            {canCount && days > 0 && days <= MOST_DAYS && <Effect setting={setting} days={days} />}
          </Fragment>
        );
      })}
    </Section>
  ));
}

export function RetentionPage() {
  return (
    <SinglePage
      kind="workspace"
      title="Retention"
      description="For how many days things are kept. Nothing goes until it has a period, and unfinished work never does."
      fields={['retention_days']}
      Fields={Fields}
    />
  );
}
