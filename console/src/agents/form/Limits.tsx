import { Switch, Text, TextInput, type TextInputProps } from '@mantine/core';

import { errorAt } from '../../definitions/problems';
import { formatValue, plural } from '../../ui/format';
import { Section } from '../../ui/Page';
import { type AgentBody, unlessEmpty } from '../agent';
import { NumberField, numberOrText } from './fields';
import type { Form } from './form';
import classes from './form.module.css';
import { useMirror } from './mirror';

type AgentLimits = NonNullable<AgentBody['limits']>;

type Quantity = AgentLimits['timeout'];

type QuantityProps = Omit<TextInputProps, 'value' | 'onChange'> & {
  value: Quantity;
  onChange: (value: Quantity) => void;
};

function QuantityField({ value, onChange, ...props }: QuantityProps) {
  const [text, type] = useMirror(value, onChange, formatValue, numberOrText);
  return <TextInput {...props} value={text} onChange={(event) => type(event.currentTarget.value)} />;
}

/** `ceiling` is the most credits that a day's runs can take, once the draft is sound enough to tell. */
export function Limits({ body, change, problems, ceiling }: Form & { ceiling?: number }) {
  const limits = body.limits ?? {};
  const set = (parts: AgentLimits) => change({ limits: unlessEmpty({ ...limits, ...parts }) });
  const error = (...path: string[]) => errorAt(problems, 'limits', ...path);

  const count = (key: 'daily_runs' | 'output_tokens' | 'steps' | 'repeats') => ({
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
  const quantity = (key: 'timeout' | 'input' | 'tool_result') => ({
    value: limits[key],
    error: error(key),
    onChange: (value: Quantity) => set({ [key]: value }),
  });
  const takesSteps = [body.tools, body.knowledge, body.catalogs, body.team].some((names) => names?.length);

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
        <QuantityField
          label="Time for one answer"
          placeholder="20s, or 5m in the background"
          {...quantity('timeout')}
        />
        <QuantityField label="Cut the input at" placeholder="25KB" {...quantity('input')} />
        <NumberField
          label="Longest answer, in tokens"
          placeholder="Suited to the model"
          {...count('output_tokens')}
        />
        {takesSteps && (
          <>
            <NumberField label="Most steps in a run" placeholder="20" {...count('steps')} />
            <NumberField label="Most identical calls" placeholder="3" {...count('repeats')} />
            <QuantityField label="Cut a tool’s result at" placeholder="20KB" {...quantity('tool_result')} />
          </>
        )}
      </div>
      <Switch
        mt={4}
        label="Reuse recent answers"
        description="The same request within ten minutes gets the same answer, and counts for nothing."
        checked={body.reuse !== false && !body.drop_payloads}
        disabled={body.drop_payloads}
        onChange={(event) => change({ reuse: event.currentTarget.checked ? undefined : false })}
      />
      <Switch
        label="Drop each run’s input and output when it ends"
        description="Whoever asked still gets the answer. The log keeps only the outcome and the cost, so no run can be replayed, and no answer reused."
        checked={body.drop_payloads ?? false}
        onChange={(event) => change({ drop_payloads: event.currentTarget.checked || undefined })}
      />
    </Section>
  );
}
