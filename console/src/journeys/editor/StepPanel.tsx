// One step: its form, its figures, its name and its removal.
import { ActionIcon, Alert, Group, Text, Tooltip } from '@mantine/core';
import { IconAlertCircle, IconTrash } from '@tabler/icons-react';

import type { Problem } from '../../api/client';
import { toName } from '../../definitions/names';
import { StepFaults } from '../../standards/JourneyChecks';
import { errorMessage, formatNumber, plural, sentence } from '../../ui/format';
import { TextLink } from '../../ui/links';
import { useKnown } from '../forms/known';
import { MessageRules } from '../forms/MessageStep';
import { NameField } from '../forms/NameField';
import { Onward, StepFields } from '../forms/StepFields';
import { problemsOf } from '../graph/scene';
import { END, type Step } from '../journey';
import { rename } from '../links';
import type { Figures } from '../queries';
import { runsOf } from '../results/steps';
import { StepIcon } from '../StepIcon';
import { MessagePreview } from '../trial/MessagePreview';
import { outcomeText } from '../wording';
import type { Bench } from './bench';
import classes from './editor.module.css';
import { Fields, SidePanel } from './SidePanel';

/** "Thank you" as `thank_you`. */
const toId = (words: string) => toName(words).replace(/[.-]+/g, '_').replace(/_+$/, '');

/** Those that no field shows. */
export function LooseProblems({ problems, loose }: { problems: Problem[]; loose: string[] }) {
  const shown = problems.filter(({ path }) => path[0] === undefined || loose.includes(path.join('.')));
  if (shown.length === 0) return null;
  return (
    <Alert color="red" role="note" icon={<IconAlertCircle size={16} />}>
      {shown.map(({ message }) => errorMessage(message)).join('. ')}
    </Alert>
  );
}

function StepFigures({
  name,
  step,
  figures,
}: {
  name: string;
  step: Step;
  figures: Figures['steps'][string];
}) {
  const outcomes = Object.entries(figures.outcomes).map(
    ([outcome, count]) => `${outcomeText(outcome, step)}: ${formatNumber(count)}`,
  );
  const page = { to: '/journeys/$name', params: { name }, size: 'xs' } as const;
  return (
    <Group gap="4px 12px">
      <Text size="xs" c="dimmed">
        {[`${formatNumber(figures.entered)} entered`, ...outcomes].join(' · ')}
      </Text>
      {figures.waiting > 0 && (
        <TextLink {...page} search={{ tab: 'people', step: step.id, state: 'active' }}>
          {plural(figures.waiting, 'person', 'people')} here now
        </TextLink>
      )}
      {step.type === 'experiment' && (
        <TextLink {...page} search={{ tab: 'results' }}>
          See the results
        </TextLink>
      )}
      {step.type === 'agent' && (
        <TextLink to="/logs" search={runsOf(name, step)} size="xs">
          See its runs
        </TextLink>
      )}
      {step.type === 'message' && (
        <TextLink to="/deliveries" search={{ journey: name, step: step.id }} size="xs">
          See its deliveries
        </TextLink>
      )}
    </Group>
  );
}

interface StepPanelProps extends Bench {
  step: Step;
  figures?: Figures;
  onRenamed: (id: string) => void;
  onRemove: () => void;
}

export function StepPanel({
  step,
  figures,
  onRenamed,
  onRemove,
  journey,
  editing,
  subject,
  readOnly,
  ...bench
}: StepPanelProps) {
  const { body, setSteps, changeStep } = editing;
  const { id } = step;
  const known = useKnown(body.steps, id, subject.context);
  const problems = problemsOf({ body, problems: bench.problems }, id);
  const form = { change: (parts: Partial<Step>) => changeStep(id, parts), problems, readOnly, known };
  // An experiment's form adds up its own shares.
  const loose = [
    'id',
    'next',
    'then',
    'else',
    'set',
    'winner',
    ...(step.type === 'experiment' ? [] : ['paths']),
  ];
  const counted = figures?.steps[id];

  const fault = (words: string) => {
    const other = toId(words);
    if (!other) return 'Use at least one letter from A to Z, or a digit.';
    return other !== id && (other === END || body.steps.some((taken) => taken.id === other))
      ? 'That name is taken.'
      : undefined;
  };
  const renameTo = (words: string) => {
    setSteps(rename(body.steps, id, toId(words)));
    onRenamed(toId(words));
  };
  const nameField = (
    <NameField
      label="Step name"
      className={classes.name}
      name={sentence(id)}
      caution={
        counted &&
        'Under a new name it is a new step: its figures start again, and those who wait here pass it by.'
      }
      fault={fault}
      onRename={renameTo}
    />
  );
  const remove = !readOnly && (
    <Tooltip label="Delete this step">
      <ActionIcon aria-label="Delete this step" onClick={onRemove}>
        <IconTrash size={16} />
      </ActionIcon>
    </Tooltip>
  );

  return (
    <SidePanel
      title={sentence(id)}
      heading={readOnly ? undefined : nameField}
      icon={<StepIcon type={step.type} />}
      actions={remove}
      footer={
        <>
          <LooseProblems problems={problems} loose={loose} />
          {problems.length === 0 && <StepFaults {...bench.checking} step={id} />}
        </>
      }
    >
      {counted && <StepFigures name={journey.name} step={step} figures={counted} />}
      <Fields readOnly={readOnly}>
        <StepFields {...form} value={step} />
      </Fields>
      {step.type === 'message' && !readOnly && (
        <MessagePreview
          name={journey.name}
          step={step}
          known={known}
          subject={subject}
          sound={problems.length === 0}
        />
      )}
      <Fields readOnly={readOnly}>
        {step.type === 'message' && <MessageRules {...form} value={step} />}
        <Onward steps={body.steps} id={id} onChange={setSteps} />
      </Fields>
    </SidePanel>
  );
}
