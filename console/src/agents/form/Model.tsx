import { Select } from '@mantine/core';

import type { Schemas } from '../../api/client';
import { useModels } from '../../api/models';
import { errorAt } from '../../definitions/problems';
import { ModelPicker } from '../../editors/ModelPicker';
import { Section } from '../../ui/Page';
import { unlessEmpty } from '../agent';
import { AddButton, NumberField, RemoveButton } from './fields';
import type { Form } from './form';
import classes from './form.module.css';

const THINKING: { value: Schemas['Thinking']; label: string }[] = [
  { value: 'minimal', label: 'Minimal' },
  { value: 'low', label: 'Low' },
  { value: 'medium', label: 'Medium' },
  { value: 'high', label: 'High' },
];

export function Model({ body, change, problems, readOnly }: Form) {
  const auto = useModels().data?.auto;
  const model = body.model ?? 'auto';
  const backups = body.backup_models ?? [];
  const setBackups = (models: string[]) => change({ backup_models: unlessEmpty(models) });

  return (
    <Section
      title="Model"
      actions={
        !readOnly && <AddButton onClick={() => setBackups([...backups, 'auto'])}>Add a backup</AddButton>
      }
    >
      <ModelPicker
        label="Main model"
        description={model === 'auto' && `Automatic is the workspace’s choice${auto ? `, now ${auto}` : ''}.`}
        value={model}
        error={errorAt(problems, 'model')}
        onChange={(picked) => change({ model: picked })}
      />
      {backups.map((backup, index) => (
        <ModelPicker
          key={index}
          label={`Backup ${index + 1}`}
          description={index === 0 && 'Tried when the model above it is unavailable.'}
          value={backup}
          error={index === backups.length - 1 && errorAt(problems, 'backup_models')}
          onChange={(picked) => setBackups(backups.with(index, picked))}
          action={
            !readOnly && (
              <RemoveButton
                what={`backup ${index + 1}`}
                onClick={() => setBackups(backups.toSpliced(index, 1))}
              />
            )
          }
        />
      ))}
      <div className={classes.columns}>
        <Select
          label="Thinking level"
          description="More is slower, and costs more."
          placeholder="The model’s default"
          data={THINKING}
          value={body.thinking ?? null}
          clearable
          onChange={(thinking) => change({ thinking: thinking ?? undefined })}
        />
        <NumberField
          label="Temperature"
          description="From 0, steady, to 2, varied."
          placeholder="The model’s default"
          step={0.1}
          value={body.temperature}
          error={errorAt(problems, 'temperature')}
          onChange={(temperature) => change({ temperature })}
        />
      </div>
    </Section>
  );
}
