import { SegmentedControl } from '@mantine/core';
import type { ReactNode } from 'react';

import { FilterInput } from '../../filters/FilterInput';
import { plural } from '../../ui/format';
import { Section } from '../../ui/Page';
import { BLANK_FILTER, type DraftForm, readableColumns } from './draft';

export function WhichRows({
  catalog,
  draft,
  saved,
  onChange,
  children,
}: DraftForm & { children: ReactNode }) {
  const some = draft.where != null;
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
        onChange={(which) => onChange({ where: which === 'some' ? BLANK_FILTER : undefined })}
      />
      {some && (
        <FilterInput
          label="Rows to fill"
          fields={readableColumns(catalog, saved)}
          noun="Column"
          value={draft.where ?? undefined}
          onChange={(where) => onChange({ where: where ?? BLANK_FILTER })}
        />
      )}
      {children}
    </Section>
  );
}
