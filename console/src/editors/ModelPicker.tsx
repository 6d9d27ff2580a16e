// A model is `auto`, or a provider and one of its models. Any name can be typed, since lists lag.
import { Autocomplete, Group, Input, Select } from '@mantine/core';
import { type ReactNode, useId, useState } from 'react';

import { BUILT_IN, useModels, useProviderModels } from '../api/models';
import { usePublishedNames } from '../definitions/hooks';

interface ModelPickerProps {
  label: string;
  value: string;
  onChange: (model: string) => void;
  withAuto?: boolean;
  /** What having no model means, where that is allowed. The value is then empty. */
  unset?: string;
  description?: ReactNode;
  error?: ReactNode;
  disabled?: boolean;
  /** Goes at the end of the row. */
  action?: ReactNode;
}

export function ModelPicker(props: ModelPickerProps) {
  const { label, value, onChange, withAuto = true, unset, description, error, disabled, action } = props;
  const id = useId();
  const [provider = '', ...rest] = value.split('/');
  const named = provider !== '' && provider !== 'auto';

  // Listing calls the provider, so it waits until someone means to choose.
  const [choosing, setChoosing] = useState(false);
  const listed = useProviderModels(provider, named && choosing && provider !== BUILT_IN);
  const builtIn = useModels().data?.built_in.map((name) => name.slice(`${BUILT_IN}/`.length));

  const hosted = new Set([...usePublishedNames('provider'), ...(named ? [provider] : [])]);
  hosted.delete(BUILT_IN);
  const providers = [
    ...(withAuto ? [{ value: 'auto', label: 'Automatic' }] : []),
    { value: BUILT_IN, label: 'Built-in' },
    ...[...hosted].map((name) => ({ value: name, label: name })),
  ];
  const models = [...new Set(provider === BUILT_IN ? builtIn : listed.data?.items)];
  const model = rest.join('/');

  return (
    <Input.Wrapper id={id} label={label} description={description} error={error}>
      <Group gap={8} wrap="nowrap" mt={description ? 5 : 0} mb={error ? 5 : 0}>
        <Select
          id={id}
          flex={2}
          placeholder={unset ?? 'Provider'}
          clearable={unset !== undefined}
          data={providers}
          value={provider || null}
          allowDeselect={false}
          disabled={disabled}
          onChange={(picked) =>
            picked !== provider && onChange(picked === null ? '' : picked === 'auto' ? 'auto' : `${picked}/`)
          }
        />
        {named && (
          <Autocomplete
            flex={3}
            aria-label={`${label} name`}
            placeholder={listed.isError ? 'Type the model’s name' : 'Pick or type a model'}
            data={models}
            filter={models.includes(model) ? ({ options }) => options : undefined}
            value={model}
            error={Boolean(error)}
            disabled={disabled}
            onFocus={() => setChoosing(true)}
            onChange={(name) => onChange(`${provider}/${name.trim()}`)}
          />
        )}
        {action}
      </Group>
    </Input.Wrapper>
  );
}
