import { Badge, Group, Select, Text } from '@mantine/core';

import { DataTable } from '../../ui/DataTable';
import { formatValue, plural } from '../../ui/format';
import { type ColumnKind, own } from '../catalog';
import { ColumnIcon, KINDS } from '../kinds';
import type { Report, SettingsForm } from './imports';
import { Part } from './Part';

type Row = Report['columns'][number];

const TYPES = Object.entries(KINDS).map(([value, { label }]) => ({ value: value as ColumnKind, label }));

export function Columns({ report, settings, disabled, onChange }: SettingsForm & { report: Report }) {
  const allNew = report.columns.every(({ is_new }) => is_new);

  const name = ({ name, kind, is_new }: Row) => (
    <Group gap={6}>
      <ColumnIcon column={{ kind, key: report.key.includes(name) }} />
      <Text fw={500} style={{ overflowWrap: 'anywhere' }}>
        {name}
      </Text>
      {report.key.includes(name) && <Badge color="accent">Key</Badge>}
      {is_new && !allNew && <Badge color="green">New</Badge>}
    </Group>
  );
  const type = ({ name, kind, ignored }: Row) =>
    ignored ? (
      <Text c="dimmed">Ignored: an agent fills it</Text>
    ) : (
      <Select
        size="xs"
        aria-label={`Type of ${name}`}
        data={TYPES}
        allowDeselect={false}
        disabled={disabled}
        value={own(settings.types, name) ?? kind}
        onChange={(picked) => picked && onChange({ types: { ...settings.types, [name]: picked } })}
      />
    );
  const examples = ({ examples }: Row) => (
    <Text c="dimmed" lineClamp={1} style={{ overflowWrap: 'anywhere' }}>
      {[...new Set(examples.map((value) => formatValue(value).slice(0, 120)))].join(' · ') || 'Always blank'}
    </Text>
  );

  return (
    <Part
      title={plural(report.columns.length, 'column')}
      description="A type decides how a column sorts and filters. Rows that do not fit one you choose are rejected."
    >
      <DataTable
        label="Columns"
        rows={report.columns}
        rowKey={(column) => column.name}
        columns={[
          { header: 'Column', width: '30%', cell: name },
          { header: 'Type', width: 170, cell: type },
          { header: 'Examples', from: 'xs', cell: examples },
        ]}
      />
    </Part>
  );
}
