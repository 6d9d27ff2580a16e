// What Errand works out about a file by itself, for when it gets one wrong.
import { Select, SimpleGrid, TextInput } from '@mantine/core';

import type { Schemas } from '../../api/client';
import { Section } from '../../ui/Page';

type Settings = Schemas['ReadSettings'];

const AUTOMATIC = 'Automatic';
const HEADER_ROWS = Array.from({ length: 30 }, (_, index) => String(index + 1));

const CHOICES = {
  header_row: [['0', 'No header'], ...HEADER_ROWS.map((row) => [row, `Row ${row}`])],
  delimiter: Object.entries({ ',': 'Comma', ';': 'Semicolon', tab: 'Tab', '|': 'Bar |', '^': 'Caret ^' }),
  decimal: Object.entries({ '.': 'Point: 1,234.5', ',': 'Comma: 1.234,5' }),
  date_order: Object.entries({ day_first: '31/01/2024', month_first: '01/31/2024' }),
  encoding: Object.entries({
    'utf-8': 'UTF-8',
    'utf-16le': 'UTF-16',
    'windows-1252': 'Western European',
    macintosh: 'Western (Mac)',
    'windows-1250': 'Central European',
    'windows-1251': 'Cyrillic',
    'windows-1253': 'Greek',
    'windows-1254': 'Turkish',
    'windows-1255': 'Hebrew',
    'windows-1256': 'Arabic',
    shift_jis: 'Japanese',
    gb18030: 'Chinese (simplified)',
    big5: 'Chinese (traditional)',
    'euc-kr': 'Korean',
  }),
};

interface ReadingProps {
  file: string;
  settings: Settings;
  disabled: boolean;
  onChange: (changes: Settings) => void;
}

export function Reading({ file, settings, disabled, onChange }: ReadingProps) {
  const isWorkbook = /\.xlsx$/i.test(file);
  const isJson = /\.(jsonl|ndjson)$/i.test(file);

  const choice = (name: keyof typeof CHOICES, label: string, read: (text: string) => unknown = String) => (
    <Select
      size="xs"
      label={label}
      placeholder={AUTOMATIC}
      clearable
      disabled={disabled}
      comboboxProps={{ width: 190, position: 'bottom-start' }}
      data={CHOICES[name].map(([value = '', label = '']) => ({ value, label }))}
      value={settings[name]?.toString() ?? null}
      onChange={(picked) => onChange({ [name]: picked === null ? undefined : read(picked) } as Settings)}
    />
  );
  const chooseSheet = (typed: string) => {
    if (typed !== (settings.sheet ?? '')) onChange({ sheet: typed || undefined });
  };

  return (
    <Section title="Reading the file" description="Change these only if the columns look wrong.">
      <SimpleGrid cols={2} spacing={8} verticalSpacing={8}>
        {isWorkbook && (
          <TextInput
            size="xs"
            label="Sheet"
            placeholder="Name or number"
            disabled={disabled}
            defaultValue={settings.sheet ?? ''}
            onBlur={(event) => chooseSheet(event.currentTarget.value)}
            onKeyDown={(event) => event.key === 'Enter' && chooseSheet(event.currentTarget.value)}
          />
        )}
        {!isJson && choice('header_row', 'Header', Number)}
        {!isJson && !isWorkbook && choice('delimiter', 'Separator')}
        {choice('decimal', 'Decimal mark')}
        {choice('date_order', 'Date order')}
        {!isWorkbook && choice('encoding', 'Encoding')}
      </SimpleGrid>
    </Section>
  );
}
