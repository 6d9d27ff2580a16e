// Any step's own fields, and where it leads.
import { Select } from '@mantine/core';
import type { ComponentType } from 'react';

import { sentence } from '../../ui/format';
import { END, type Step, type StepType } from '../journey';
import { linksOf, redirect, upstream } from '../links';
import { AgentStep } from './AgentStep';
import { ActionPathsStep, AudiencePathsStep, DecisionStep, ExperimentStep } from './branchSteps';
import { DelayStep } from './DelayStep';
import { Part } from './fields';
import type { AnyStepForm, StepForm } from './form';
import { MessageWords } from './MessageStep';
import { ContextStep, ProfileUpdateStep } from './valueSteps';

const FORMS: { [Type in StepType]: ComponentType<StepForm<Type>> } = {
  agent: AgentStep,
  message: MessageWords,
  delay: DelayStep,
  decision: DecisionStep,
  audience_paths: AudiencePathsStep,
  action_paths: ActionPathsStep,
  experiment: ExperimentStep,
  context: ContextStep,
  profile_update: ProfileUpdateStep,
};

export function StepFields(form: AnyStepForm) {
  const Fields = FORMS[form.value.type] as ComponentType<AnyStepForm>;
  return <Fields {...form} />;
}

/** Where each of a step's paths leads. This is how paths join again. */
export function Onward({
  steps,
  id,
  onChange,
}: {
  steps: Step[];
  id: string;
  onChange: (steps: Step[]) => void;
}) {
  const links = linksOf(steps);
  const earlier = upstream(links, id);
  const later = steps.map((step) => step.id).filter((other) => !earlier.has(other));
  return (
    <Part title="Then" hint="Point two paths at one step to join them.">
      {links
        .filter(({ from }) => from === id)
        .map((link) => (
          <Select
            key={link.index}
            label={link.label ? `${link.label} goes to` : 'Go to'}
            allowDeselect={false}
            data={[...new Set([...later, link.to, END])].map((to) => ({ value: to, label: sentence(to) }))}
            value={link.to}
            onChange={(to) => to && onChange(redirect(steps, link, to))}
          />
        ))}
    </Part>
  );
}
