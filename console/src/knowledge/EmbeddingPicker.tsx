import { Select, TextInput } from '@mantine/core';

const ENGLISH = 'built-in/sentence-transformers/all-MiniLM-L6-v2';
const MULTILINGUAL = 'built-in/sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2';

interface EmbeddingPickerProps {
  /** What no choice means, unless that is the English model. */
  unset?: string;
  value: string | null | undefined;
  error?: string;
  onChange: (model: string | undefined) => void;
}

export function EmbeddingPicker({ unset, value, error, onChange }: EmbeddingPickerProps) {
  const known = [
    ...(unset ? [{ value: 'auto', label: unset }] : []),
    { value: ENGLISH, label: 'Built-in, English (91 MB)' },
    { value: MULTILINGUAL, label: 'Built-in, 50 languages (471 MB)' },
  ];
  const usual = unset ? 'auto' : ENGLISH;
  const isKnown = known.some((choice) => choice.value === (value ?? usual));
  return (
    <>
      <Select
        label="Embedding model"
        description="It finds text by its meaning. After a change, everything is embedded anew."
        allowDeselect={false}
        data={[...known, { value: 'other', label: 'Another model' }]}
        value={isKnown ? (value ?? usual) : 'other'}
        error={isKnown && error}
        onChange={(picked) =>
          onChange(picked === 'other' ? '' : picked === usual ? undefined : (picked ?? undefined))
        }
      />
      {!isKnown && (
        <TextInput
          label="Provider and model"
          description="A provider is sent the searched text, and every query."
          placeholder="openai/text-embedding-3-small"
          value={value ?? ''}
          error={error}
          onChange={(event) => onChange(event.currentTarget.value.trim())}
        />
      )}
    </>
  );
}
