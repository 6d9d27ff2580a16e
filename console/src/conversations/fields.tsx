// Fields that a request, a trigger and a channel identity share.
import { Input, SegmentedControl, Select, type SelectProps, Text } from '@mantine/core';

import { useLanguages } from './queries';
import { type Mode, MODES } from './wording';

export function ModeField({ value, onChange }: { value: Mode; onChange: (mode: Mode) => void }) {
  return (
    <Input.Wrapper label="Execution mode" labelElement="div">
      <div>
        <SegmentedControl
          size="xs"
          aria-label="Execution mode"
          data={Object.entries(MODES).map(([mode, { label }]) => ({ value: mode, label }))}
          value={value}
          onChange={(mode) => onChange(mode as Mode)}
        />
      </div>
      <Text size="xs" c="dimmed" mt={4}>
        {MODES[value].meaning}
      </Text>
    </Input.Wrapper>
  );
}

const NAMES = new Intl.DisplayNames('en', { type: 'language' });

export function languageName(code: string): string {
  try {
    return NAMES.of(code) ?? code;
  } catch {
    return code;
  }
}

/** The known languages, and any others that are chosen already. */
export function useLanguageChoices(...chosen: string[]) {
  const codes = new Set([...useLanguages().map(({ code }) => code), ...chosen]);
  return [...codes]
    .map((value) => ({ value, label: languageName(value) }))
    .sort((a, b) => a.label.localeCompare(b.label));
}

type LanguageSelectProps = Omit<SelectProps, 'value' | 'onChange'> & {
  value: string | null | undefined;
  onChange: (code: string | undefined) => void;
};

export function LanguageSelect({ value, onChange, ...props }: LanguageSelectProps) {
  return (
    <Select
      searchable
      clearable
      placeholder="The person’s, or else detected"
      nothingFoundMessage="Nothing has that name"
      {...props}
      data={useLanguageChoices(...(value ? [value] : []))}
      value={value ?? null}
      onChange={(code) => onChange(code ?? undefined)}
    />
  );
}
