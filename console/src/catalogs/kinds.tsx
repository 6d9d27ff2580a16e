// The types of column, in plain words and as icons.
import {
  IconBraces,
  IconCalendar,
  IconHash,
  IconKey,
  IconLetterCase,
  IconSparkles,
  IconToggleLeft,
  type TablerIcon,
} from '@tabler/icons-react';

import type { Column, ColumnKind } from './catalog';

export const KINDS: Record<ColumnKind, { label: string; icon: TablerIcon; example?: string }> = {
  string: { label: 'Text', icon: IconLetterCase },
  number: { label: 'Number', icon: IconHash },
  boolean: { label: 'True or false', icon: IconToggleLeft, example: 'true or false' },
  time: { label: 'Date or time', icon: IconCalendar, example: 'YYYY-MM-DD' },
  json: { label: 'JSON', icon: IconBraces },
};

export function ColumnIcon({ column }: { column: Pick<Column, 'kind'> & Partial<Column> }) {
  const Icon = column.field ? IconSparkles : column.key ? IconKey : KINDS[column.kind].icon;
  const color = column.field ? 'var(--mantine-color-accent-text)' : 'var(--mantine-color-dimmed)';
  return <Icon size={14} color={color} style={{ flex: 'none' }} aria-hidden />;
}
