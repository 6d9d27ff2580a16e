// Quiet hours and frequency caps.
import { Button, CloseButton, Group, Select, Switch, Text } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';

import { unlessEmpty } from '../agents/agent';
import { NumberField } from '../agents/form/fields';
import type { Schemas } from '../api/client';
import { errorAt } from '../definitions/problems';
import type { Medium } from '../people/wording';
import type { Form } from '../settings/edits';
import { SinglePage } from '../settings/SinglePage';
import { Section } from '../ui/Page';
import { HoursFields } from './HoursFields';
import { MEDIUM_CHOICES } from './wording';

type RulesForm = Form<'delivery_rules'>;
type Cap = Schemas['FrequencyCap'];

const NIGHT = { from: '21:00', until: '08:00' };
const CAPPED = [
  { value: 'all', label: 'All together' },
  ...MEDIUM_CHOICES.filter(({ value }) => value !== 'in_app'),
];

function QuietHours({ body: { quiet_hours: hours }, change, problems }: RulesForm) {
  return (
    <Section
      title="Quiet hours"
      description="In each person’s own time zone, or else the workspace’s. A message waits until they end, unless its step says otherwise."
    >
      <Switch
        label="Keep quiet hours"
        checked={hours != null}
        onChange={(event) => change({ quiet_hours: event.currentTarget.checked ? NIGHT : undefined })}
      />
      {hours && (
        <HoursFields
          value={hours}
          error={(end) => errorAt(problems, 'quiet_hours', end)}
          onChange={(quiet_hours) => change({ quiet_hours })}
        />
      )}
    </Section>
  );
}

function Caps({ body: { frequency_caps: caps = [] }, change, problems, readOnly }: RulesForm) {
  const set = (to: Cap[]) => change({ frequency_caps: unlessEmpty(to) });
  const row = (cap: Cap, n: number) => {
    const edit = (parts: Partial<Cap>) => set(caps.with(n, { ...cap, ...parts }));
    const number = (key: 'messages' | 'days') => ({
      w: 140,
      allowDecimal: false,
      value: cap[key] || undefined,
      error: errorAt(problems, 'frequency_caps', String(n), key),
      onChange: (value?: number | null) => edit({ [key]: value ?? 0 }),
    });
    return (
      <Group key={n} role="group" aria-label={`Cap ${n + 1}`} align="flex-start">
        <NumberField label="Most messages" {...number('messages')} />
        <NumberField label="In so many days" {...number('days')} />
        <Select
          label="Counting"
          w={160}
          allowDeselect={false}
          data={CAPPED}
          value={cap.medium ?? 'all'}
          onChange={(medium) => edit({ medium: medium === 'all' ? undefined : (medium as Medium) })}
        />
        {!readOnly && (
          <CloseButton mt={26} aria-label="Remove this cap" onClick={() => set(caps.toSpliced(n, 1))} />
        )}
      </Group>
    );
  };
  const add = !readOnly && (
    <Button
      size="xs"
      variant="default"
      leftSection={<IconPlus size={14} />}
      onClick={() => set([...caps, { messages: 3, days: 7 }])}
    >
      Add a cap
    </Button>
  );
  return (
    <Section
      title="Frequency caps"
      description="For each person, in their calendar days, today included. A message over any cap is skipped."
      actions={add}
    >
      {caps.length > 0 ? (
        caps.map(row)
      ) : (
        <Text c="dimmed">Nothing caps how many messages a person gets.</Text>
      )}
    </Section>
  );
}

const Fields = (form: RulesForm) => (
  <>
    <QuietHours {...form} />
    <Caps {...form} />
  </>
);

export function RulesPage() {
  return (
    <SinglePage
      kind="delivery_rules"
      title="Delivery rules"
      description="Checked just before each message goes, for every journey. In-app messages are left out."
      fields={['quiet_hours']}
      Fields={Fields}
    />
  );
}
