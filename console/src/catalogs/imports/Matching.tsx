// How the file's rows find the catalog's, and what becomes of those that it lacks.
import { Button, MultiSelect, Radio, Stack } from '@mantine/core';
import { IconKey } from '@tabler/icons-react';

import { Section } from '../../ui/Page';
import type { Catalog } from '../catalog';
import type { Report, SettingsForm } from './imports';

const LIKE_A_KEY = /(^|[^a-z])(sku|id|ean|gtin|isbn)$/i;

interface MatchingProps extends SettingsForm {
  report: Report;
  catalog: Catalog | undefined;
}

export function Matching({ report, catalog, settings, disabled, onChange }: MatchingProps) {
  const key = settings.key ?? report.key;
  const keyIsFixed = catalog !== undefined && !settings.replace;
  const names = report.columns.filter(({ ignored }) => !ignored).map(({ name }) => name);
  const mayPick = key.length === 0 && !keyIsFixed && !disabled;
  const likely = mayPick ? names.find((name) => LIKE_A_KEY.test(name)) : undefined;
  const meaning =
    key.length > 0
      ? `Rows with the same ${key.join(' and ')} are the same row, wherever they stand in a file.`
      : 'With no key, rows are matched by their whole content, so a changed row counts as a new one.';

  return (
    <Section title="Matching rows">
      <MultiSelect
        label="Key"
        description={keyIsFixed ? `${meaning} Only a replacement can change the key.` : meaning}
        inputWrapperOrder={['label', 'input', 'description']}
        placeholder={key.length > 0 ? undefined : keyIsFixed ? 'None' : 'Choose one or more columns'}
        searchable
        data={[...new Set([...names, ...key])]}
        readOnly={disabled || keyIsFixed}
        variant={keyIsFixed ? 'filled' : 'default'}
        value={key}
        onChange={(picked) => onChange({ key: picked })}
      />
      {likely && (
        <Button
          size="xs"
          variant="light"
          leftSection={<IconKey size={14} />}
          onClick={() => onChange({ key: [likely] })}
        >
          Use {likely} as the key
        </Button>
      )}
      {catalog && (
        <Radio.Group
          aria-label="What the file is"
          value={settings.replace ? 'replace' : 'update'}
          onChange={(mode) =>
            onChange(mode === 'replace' ? { replace: true } : { replace: false, key: undefined })
          }
        >
          <Stack gap={8}>
            <Radio
              value="update"
              label="Add and update"
              description="Rows and columns that the file lacks stay."
              disabled={disabled}
            />
            <Radio
              value="replace"
              label="Replace"
              description="Rows and columns that the file lacks are removed."
              disabled={disabled}
            />
          </Stack>
        </Radio.Group>
      )}
    </Section>
  );
}
