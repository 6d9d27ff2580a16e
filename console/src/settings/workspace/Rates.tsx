// What each model's runs count for, in credits and in dollars.
import { Button, Group, SimpleGrid, Stack, Text } from '@mantine/core';
import { useState } from 'react';

import { renameKey, unlessEmpty } from '../../agents/agent';
import { AddButton, NumberField, RemoveButton } from '../../agents/form/fields';
import formClasses from '../../agents/form/form.module.css';
import type { Schemas } from '../../api/client';
import { errorAt } from '../../definitions/problems';
import { ModelPicker } from '../../editors/ModelPicker';
import { Section } from '../../ui/Page';
import type { Form } from '../edits';
import classes from '../settings.module.css';
import { useUnpriced } from './workspace';

type Rate = Schemas['ModelRate'];
type Price = Schemas['Price'];

interface RateProps {
  model: string;
  rate: Rate;
  error?: string;
  onChange: (rate: Rate) => void;
  onRemove?: () => void;
}

function RateFields({ model, rate, error, onChange, onRemove }: RateProps) {
  const dollars = (key: keyof Price) => ({
    leftSection: '$',
    value: rate.price?.[key],
    error: Boolean(error) && (key === 'input' || key === 'output') && rate.price?.[key] === undefined,
    // Half a price goes to the server, which says what it lacks.
    onChange: (value?: number | null) =>
      onChange({ ...rate, price: unlessEmpty({ ...rate.price, [key]: value } as Price) }),
  });
  return (
    <Stack role="group" aria-label={model} gap={4} px="sm" pt={6} pb="sm">
      <Group justify="space-between" wrap="nowrap" mih={32}>
        <Text fw={600} className={classes.wrap}>
          {model}
        </Text>
        {onRemove && <RemoveButton what={`the rates of ${model}`} onClick={onRemove} />}
      </Group>
      <SimpleGrid cols={{ base: 2, sm: 5 }} spacing="sm">
        <NumberField
          label="Credits a run"
          placeholder="1"
          value={rate.credits}
          onChange={(credits) => onChange({ ...rate, credits })}
        />
        <NumberField label="Input" {...dollars('input')} />
        <NumberField label="Cached input" placeholder="As input" {...dollars('cached_input')} />
        <NumberField label="Cache write" placeholder="1.25 ×" {...dollars('cache_write')} />
        <NumberField label="Output" {...dollars('output')} />
      </SimpleGrid>
      {error && (
        <Text size="xs" c="red" role="alert">
          {error}
        </Text>
      )}
    </Stack>
  );
}

export function Rates({ body, change, problems, readOnly }: Form<'workspace'>) {
  const rates = body.models ?? {};
  const unlisted = useUnpriced(body).filter((model) => !(model in rates));
  const [picked, setPicked] = useState('');
  const set = (model: string, rate: Rate) => change({ models: { ...rates, [model]: rate } });
  const add = () => {
    set(picked, rates[picked] ?? {});
    setPicked('');
  };

  return (
    <Section
      title="Credits and prices"
      description="Prices are in dollars per million tokens. Errand ships with none, so a model’s runs show no cost until you give it one."
    >
      {Object.keys(rates).length > 0 && (
        <div className={formClasses.rows}>
          {Object.entries(rates).map(([model, rate]) => (
            <RateFields
              key={model}
              model={model}
              rate={rate}
              error={errorAt(problems, 'models', model)}
              onChange={(changed) => set(model, changed)}
              onRemove={readOnly ? undefined : () => change({ models: unlessEmpty(renameKey(rates, model)) })}
            />
          ))}
        </div>
      )}
      {unlisted.length > 0 && (
        <Group gap={8}>
          <Text c="dimmed">In use, with no price:</Text>
          {unlisted.map((model) =>
            readOnly ? (
              <Text key={model}>{model}</Text>
            ) : (
              <AddButton key={model} onClick={() => set(model, {})}>
                {model}
              </AddButton>
            ),
          )}
        </Group>
      )}
      {!readOnly && (
        <ModelPicker
          label="Add a model"
          withAuto={false}
          value={picked}
          onChange={setPicked}
          action={
            <Button variant="default" flex="none" disabled={!/\/./.test(picked)} onClick={add}>
              Add
            </Button>
          }
        />
      )}
    </Section>
  );
}
