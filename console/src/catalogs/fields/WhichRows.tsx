import { SegmentedControl } from '@mantine/core';
import { type ReactNode, useState } from 'react';

import { FilterInput } from '../../filters/FilterInput';
import { plural } from '../../ui/format';
import { Section } from '../../ui/Page';
import { type DraftForm, readableColumns } from './draft';

export function WhichRows({
  catalog,
  draft,
  saved,
  onChange,
  children,
}: DraftForm & { children: ReactNode }) {
  const [some, setSome] = useState(draft.where != null);
  const columns = readableColumns(catalog, saved);
  const choose = (which: string) => {
    setSome(which === 'some');
    onChange({ where: undefined });
  };
  return (
    <Section title="Which rows, and when">
      <SegmentedControl
        size="xs"
        w="fit-content"
        aria-label="Which rows"
        data={[
          { value: 'all', label: `All ${plural(catalog.items, 'row')}` },
          { value: 'some', label: 'Only some' },
        ]}
        value={some ? 'some' : 'all'}
        onChange={choose}
      />
      {some && (
        <FilterInput
          label="Rows to fill"
          fields={columns}
          noun="Column"
          value={draft.where ?? undefined}
          onChange={(where) => onChange({ where })}
        />
      )}
      {children}
    </Section>
  );
}
