// Which column of the file goes where in a profile.
import { Select, Text } from '@mantine/core';

import { Part } from '../../catalogs/imports/Part';
import { usePublishedNames } from '../../definitions/hooks';
import { DataTable } from '../../ui/DataTable';
import { plural } from '../../ui/format';
import { useProfileFields } from '../queries';
import { ADDRESSED, MEDIA, STANDARD } from '../wording';
import type { Report, SettingsForm } from './imports';

type Column = Report['columns'][number];

/** No attribute can have this name. */
const NOWHERE = '\n';

const IDENTITY = {
  external_id: 'External id',
  user_alias_name: 'Alias name',
  user_alias_label: 'Alias label',
  braze_id: 'Errand’s id',
};

const CONSENT = {
  ...Object.fromEntries(ADDRESSED.map((medium) => [`${medium}_subscribe`, `${MEDIA[medium]} consent`])),
  email_unsubscribed: 'Has unsubscribed from email',
  subscription_group_id: 'Subscription group',
  subscription_state: 'State in that group',
};

const items = (labels: Record<string, string>) =>
  Object.entries(labels).map(([value, label]) => ({ value, label }));

export function Mapping({ report, settings, disabled, onChange }: SettingsForm & { report: Report }) {
  const groups = usePublishedNames('subscription_group');
  const seen = useProfileFields().data?.attributes.map(({ name }) => name) ?? [];
  const known = [
    { group: 'Who it is', items: items(IDENTITY) },
    { group: 'Profile', items: items(STANDARD) },
    {
      group: 'Consent',
      items: [
        ...items(CONSENT),
        ...groups.map((name) => ({ value: `group:${name}`, label: `In the group ${name}` })),
      ],
    },
  ];
  const isCustom = (name: string) => !known.some(({ items }) => items.some(({ value }) => value === name));
  const targetOf = ({ name, target }: Column) =>
    settings.columns && Object.hasOwn(settings.columns, name) ? settings.columns[name] : target;

  // A target has one column, so whichever was sent there before goes back to its own name.
  const send = ({ name }: Column, target: string | null) => {
    const others = Object.entries(settings.columns ?? {}).filter(
      ([, taken]) => target === null || taken !== target,
    );
    onChange({ columns: { ...Object.fromEntries(others), [name]: target } });
  };
  const picker = (column: Column) => {
    const target = targetOf(column);
    const custom = [...new Set([column.name, ...(target ? [target] : []), ...seen])].filter(isCustom);
    return (
      <Select
        size="xs"
        aria-label={`Where ${column.name} goes`}
        searchable
        allowDeselect={false}
        disabled={disabled}
        data={[
          { value: NOWHERE, label: 'Leave it out' },
          ...known,
          { group: 'Custom attribute', items: custom.map((value) => ({ value, label: `Custom: ${value}` })) },
        ]}
        value={target ?? NOWHERE}
        onFocus={(event) => event.currentTarget.select()}
        onChange={(picked) => send(column, picked === NOWHERE ? null : picked)}
      />
    );
  };

  return (
    <Part
      title={plural(report.columns.length, 'column')}
      description="Errand suggests where each goes by its name."
    >
      <DataTable
        label="Columns"
        rows={report.columns}
        rowKey={({ name }) => name}
        columns={[
          {
            header: 'Column',
            width: '25%',
            cell: ({ name }) => (
              <Text fw={500} style={{ overflowWrap: 'anywhere' }}>
                {name}
              </Text>
            ),
          },
          { header: 'Goes to', width: 230, cell: picker },
          {
            header: 'Examples',
            from: 'xs',
            cell: ({ examples }) => (
              <Text c="dimmed" lineClamp={1} style={{ overflowWrap: 'anywhere' }}>
                {[...new Set(examples)].join(' · ') || 'Always blank'}
              </Text>
            ),
          },
        ]}
      />
    </Part>
  );
}
