// Limits, staffed hours, alerts and set phrases, for every chat.
import { Checkbox, Group, Stack, Switch, Text, TextInput } from '@mantine/core';

import { unlessEmpty } from '../agents/agent';
import { AddButton, NumberField, RemoveButton } from '../agents/form/fields';
import formClasses from '../agents/form/form.module.css';
import { useChannels } from '../channels/queries';
import type { Body } from '../definitions/hooks';
import { errorAt } from '../definitions/problems';
import { HoursFields } from '../deliveries/HoursFields';
import { NameSelect, SpanField } from '../journeys/forms/fields';
import type { Form } from '../settings/edits';
import { SinglePage } from '../settings/SinglePage';
import { capitalize } from '../ui/format';
import { Section } from '../ui/Page';
import { Phrases } from './Phrases';

type SettingsForm = Form<'chat_settings'>;
type Alert = NonNullable<Body<'chat_settings'>['alerts']>[number];

const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'] as const;
const OFFICE = { days: DAYS.slice(0, 5), from: '09:00', until: '17:00' };

function Limits({ body, change, problems }: SettingsForm) {
  const turns = (key: 'daily_turns' | 'strangers_daily_turns') => ({
    allowDecimal: false,
    value: body[key],
    error: errorAt(problems, key),
    onChange: (value?: number | null) => change({ [key]: value }),
  });
  return (
    <Section title="Limits" description="A turn is one answer by the agent.">
      <div className={formClasses.columns}>
        <NumberField label="Turns a day for each person" placeholder="100" {...turns('daily_turns')} />
        <NumberField
          label="Turns a day for all strangers together"
          placeholder="5,000"
          {...turns('strangers_daily_turns')}
        />
      </div>
      <SpanField
        label="Close an idle chat after"
        description="If empty, 30 minutes on the web and 24 hours by phone."
        unit="m"
        value={body.idle as string | undefined}
        error={errorAt(problems, 'idle')}
        onChange={(idle) => change({ idle })}
      />
    </Section>
  );
}

function Staffed({ body: { staffed }, change, problems }: SettingsForm) {
  return (
    <Section
      title="Staffed hours"
      description="In the workspace’s time zone. Outside them, a customer who needs a person is told so, and waits in the queue."
    >
      <Switch
        label="The inbox is staffed only at certain hours"
        checked={staffed != null}
        onChange={(event) => change({ staffed: event.currentTarget.checked ? OFFICE : undefined })}
      />
      {staffed && (
        <>
          <Checkbox.Group
            label="Days"
            value={staffed.days}
            error={errorAt(problems, 'staffed', 'days')}
            onChange={(days) =>
              change({ staffed: { ...staffed, days: DAYS.filter((day) => days.includes(day)) } })
            }
          >
            <Group gap="8px 16px" my={4}>
              {DAYS.map((day) => (
                <Checkbox key={day} value={day} label={capitalize(day)} />
              ))}
            </Group>
          </Checkbox.Group>
          <HoursFields
            value={staffed}
            error={(key) => errorAt(problems, 'staffed', key)}
            onChange={(hours) => change({ staffed: hours })}
          />
        </>
      )}
    </Section>
  );
}

function Alerts({ body: { alerts = [] }, change, problems, readOnly }: SettingsForm) {
  const channels = useChannels().data?.filter(({ medium }) => ['email', 'webhook'].includes(medium)) ?? [];
  const set = (to: Alert[]) => change({ alerts: unlessEmpty(to) });
  const row = (alert: Alert, place: number) => {
    const error = (key: string) => errorAt(problems, 'alerts', String(place), key);
    const isEmail = channels.find(({ name }) => name === alert.channel)?.medium === 'email';
    return (
      <Group key={place} role="group" aria-label={`Alert ${place + 1}`} gap={8} align="flex-start">
        <NameSelect
          kind="channel"
          only={channels.map(({ name }) => name)}
          label="By"
          w={200}
          value={alert.channel}
          error={error('channel')}
          onChange={(channel = '') => set(alerts.with(place, { channel }))}
        />
        {(isEmail || alert.to != null) && (
          <TextInput
            label="To"
            placeholder="Everyone with the support role"
            flex="1 1 200px"
            value={alert.to ?? ''}
            error={error('to')}
            onChange={(event) =>
              set(alerts.with(place, { ...alert, to: unlessEmpty(event.currentTarget.value.trim()) }))
            }
          />
        )}
        {!readOnly && (
          <Stack mt={24}>
            <RemoveButton what="this alert" onClick={() => set(alerts.toSpliced(place, 1))} />
          </Stack>
        )}
      </Group>
    );
  };
  const first = channels[0];
  const add = !readOnly && first && (
    <AddButton onClick={() => set([...alerts, { channel: first.name }])}>Add an alert</AddButton>
  );
  return (
    <Section title="Alerts" description="Sent when a chat joins the queue." actions={add}>
      {alerts.map(row)}
      {alerts.length === 0 && (
        <Text c="dimmed">Nobody is alerted.{!first && ' Add an email or webhook channel first.'}</Text>
      )}
    </Section>
  );
}

const Fields = (form: SettingsForm) => (
  <>
    <Staffed {...form} />
    <Alerts {...form} />
    <Limits {...form} />
    <Phrases {...form} />
  </>
);

export function SettingsPage() {
  return (
    <SinglePage
      kind="chat_settings"
      title="Chat"
      description="What holds for every chat with a customer, on any channel."
      fields={['daily_turns', 'strangers_daily_turns', 'idle']}
      Fields={Fields}
    />
  );
}
