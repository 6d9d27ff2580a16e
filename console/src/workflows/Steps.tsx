import { ActionIcon, Group, Paper, Stack, TextInput, ThemeIcon } from '@mantine/core';
import { IconArrowDown, IconArrowUp } from '@tabler/icons-react';

import { unlessEmpty } from '../agents/agent';
import { AddButton, RemoveButton } from '../agents/form/fields';
import formClasses from '../agents/form/form.module.css';
import { NamesSelect } from '../agents/form/NamesSelect';
import { errorAt, problemsAt } from '../definitions/problems';
import { LiquidEditor } from '../editors/LiquidEditor';
import { Fault } from '../journeys/forms/fields';
import { Section } from '../ui/Page';
import { MOST_STEPS, type Step, type WorkflowForm } from './workflow';

function StepCard({ form, step, place }: { form: WorkflowForm; step: Step; place: number }) {
  const { body, change, problems, readOnly } = form;
  const steps = body.steps;
  const title = `step ${place + 1}`;
  const at = ['steps', String(place)];
  const edit = (parts: Partial<Step>) => change({ steps: steps.with(place, { ...step, ...parts }) });
  const others = steps.toSpliced(place, 1);
  const mover = (to: number, way: string) => ({
    size: 32,
    'aria-label': `Move ${title} ${way}`,
    disabled: to < 0 || to >= steps.length,
    bg: 'none',
    onClick: () => change({ steps: others.toSpliced(to, 0, step) }),
  });
  const names = (key: 'tools' | 'knowledge') => ({
    readOnly,
    value: step[key],
    error: errorAt(problems, ...at, key),
    onChange: (chosen?: string[]) => edit({ [key]: chosen }),
  });
  return (
    <Paper role="group" aria-label={`Step ${place + 1}`} withBorder p="sm">
      <Stack gap="sm">
        <Group gap={4} wrap="nowrap" align="flex-start">
          <ThemeIcon variant="light" radius="xl" size={26} mt={3} mr={6} fz="xs" fw={600} aria-hidden>
            {place + 1}
          </ThemeIcon>
          <TextInput
            aria-label="Step name"
            placeholder="What this step does"
            flex={1}
            value={step.name ?? ''}
            error={errorAt(problems, ...at, 'name')}
            onChange={(event) => edit({ name: unlessEmpty(event.currentTarget.value) })}
          />
          {!readOnly && steps.length > 1 && (
            <>
              <ActionIcon {...mover(place - 1, 'up')}>
                <IconArrowUp size={16} />
              </ActionIcon>
              <ActionIcon {...mover(place + 1, 'down')}>
                <IconArrowDown size={16} />
              </ActionIcon>
              <RemoveButton what={title} onClick={() => change({ steps: others })} />
            </>
          )}
        </Group>
        <LiquidEditor
          label="Instructions"
          placeholder="Ask which order they mean, look it up, and say where it is."
          minLines={3}
          values={Object.keys(body.attributes ?? {}).map((name) => [`workflow.${name}`, 'attribute'])}
          readOnly={readOnly}
          value={step.instructions}
          problems={problemsAt(problems, ...at, 'instructions')}
          onChange={(instructions) => edit({ instructions })}
        />
        <div className={formClasses.columns}>
          <NamesSelect kind="tool" label="Tools" {...names('tools')} />
          <NamesSelect kind="knowledge_source" label="Knowledge" {...names('knowledge')} />
        </div>
      </Stack>
    </Paper>
  );
}

export function Steps(form: WorkflowForm) {
  const { body, change, problems, readOnly } = form;
  const steps = body.steps;
  const ofList = problems.filter(({ path }) => path.length === 1);
  return (
    <Section
      title="Steps"
      description="The agent is told them all, with their tools, and takes them in order."
    >
      {steps.map((step, place) => (
        <StepCard key={place} form={form} step={step} place={place} />
      ))}
      <Fault>{errorAt(ofList, 'steps')}</Fault>
      {!readOnly && steps.length < MOST_STEPS && (
        <AddButton onClick={() => change({ steps: [...steps, { instructions: '' }] })}>Add a step</AddButton>
      )}
    </Section>
  );
}
