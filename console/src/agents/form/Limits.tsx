import { Switch, Text, TextInput } from '@mantine/core';

import { errorAt } from '../../definitions/problems';
import { formatValue, plural } from '../../ui/format';
import { Section } from '../../ui/Page';
import { type AgentBody, unlessEmpty } from '../agent';
import { NumberField, numberOrText } from './fields';
import type { Form } from './form';
import classes from './form.module.css';
import { useMirror } from './mirror';

type AgentLimits = NonNullable<AgentBody['limits']>;

/** `ceiling` is the most credits that a day's runs can take, once the draft is sound enough to tell. */
export function Limits({ body, change, problems, ceiling }: Form & { ceiling?: number }) {
  const limits = body.limits ?? {};
  const set = (parts: AgentLimits) => change({ limits: unlessEmpty({ ...limits, ...parts }) });
  const error = (...path: string[]) => errorAt(problems, 'limits', ...path);

  const count = (key: 'daily_runs' | 'output_tokens') => ({
    allowDecimal: false,
    value: limits[key],
    error: error(key),
    onChange: (value?: number | null) => set({ [key]: value }),
  });
  const dollars = (key: 'daily' | 'monthly') => ({
    leftSection: '$',
    placeholder: 'No budget',
    value: limits.budget?.[key],
    error: error('budget', key),
    onChange: (value?: number | null) => set({ budget: unlessEmpty({ ...limits.budget, [key]: value }) }),
  });
  const [timeout, typeTimeout] = useMirror(
    limits.timeout,
    (value) => set({ timeout: value }),
    formatValue,
    numberOrText,
  );
  const [size, typeSize] = useMirror(
    limits.input,
    (value) => set({ input: value }),
    formatValue,
    numberOrText,
  );

  return (
    <Section title="Limits" description="Errand never goes past these. Days and months are in UTC.">
      <div className={classes.columns}>
        <NumberField label="Runs a day" placeholder="250,000" {...count('daily_runs')} />
        <div role="group" aria-label="Daily credit ceiling">
          <Text fw={500} mb={4}>
            Daily credit ceiling
          </Text>
          <Text lh="32px">{ceiling === undefined ? '–' : `At most ${plural(ceiling, 'credit')}`}</Text>
        </div>
        <NumberField label="Budget a day" {...dollars('daily')} />
        <NumberField label="Budget a month" {...dollars('monthly')} />
        <TextInput
          label="Time for one answer"
          placeholder="20s"
          value={timeout}
          error={error('timeout')}
          onChange={(event) => typeTimeout(event.currentTarget.value)}
        />
        <TextInput
          label="Cut the input at"
          placeholder="25KB"
          value={size}
          error={error('input')}
          onChange={(event) => typeSize(event.currentTarget.value)}
        />
        <NumberField
          label="Longest answer, in tokens"
          placeholder="Suited to the model"
          {...count('output_tokens')}
        />
      </div>
      <Switch
        mt={4}
        label="Reuse recent answers"
        description="The same request within ten minutes gets the same answer, and counts for nothing."
        checked={body.reuse !== false}
        onChange={(event) => change({ reuse: event.currentTarget.checked ? undefined : false })}
      />
    </Section>
  );
}
