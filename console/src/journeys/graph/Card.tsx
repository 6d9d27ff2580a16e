// The entry, a step or an ending, on the graph.
import { Badge, UnstyledButton } from '@mantine/core';
import { IconAlertCircle } from '@tabler/icons-react';
import { Handle, type NodeProps, Position } from '@xyflow/react';

import { atStep, countsOf, faultsText, type Result, worstOf } from '../../standards/results';
import { errorMessage, formatCompact, sentence } from '../../ui/format';
import { ENTRY, type JourneyBody, type Step } from '../journey';
import type { Figures } from '../queries';
import { StepIcon } from '../StepIcon';
import { STEP_TYPES } from '../stepTypes';
import { filterText, outcomeText, stepText, triggerText } from '../wording';
import classes from './graph.module.css';
import { linkId } from './layout';
import { problemsOf, useScene, wasTaken } from './scene';

const handles = (
  <>
    <Handle type="target" position={Position.Top} isConnectable={false} className={classes.handle} />
    <Handle type="source" position={Position.Bottom} isConnectable={false} className={classes.handle} />
  </>
);

/** The outcomes that no link shows. */
const NOTED = ['failed', 'unknown', 'fallback', 'incomplete', 'skipped', 'control', 'exited', 'sent'];

function counts(figures: Figures, id: string, hasGoal: boolean): [label: string, count: number][] {
  if (id === ENTRY)
    return [
      ['in it now', figures.active],
      hasGoal ? ['converted', figures.converted] : ['finished', figures.completed],
    ];
  const { entered = 0, waiting = 0, outcomes = {} } = figures.steps[id] ?? {};
  const others = [
    ['here now', waiting],
    ...NOTED.map((name) => [name === 'exited' ? 'left' : name, outcomes[name] ?? 0]),
  ] as [string, number][];
  return [['entered', entered], ...others.filter(([, count]) => count > 0).slice(0, 2)];
}

function summary({ entry, audience }: JourneyBody, step?: Step): string {
  if (step) return stepText(step);
  return audience ? `${triggerText(entry)}, if ${filterText(audience)}` : triggerText(entry);
}

function Flag({ faults }: { faults: Result[] }) {
  const counts = countsOf(faults);
  const { color, icon: Icon } = worstOf(counts);
  return (
    <Badge
      component="span"
      color={color}
      className={classes.flag}
      leftSection={<Icon size={12} aria-hidden />}
      title={faults.map(({ message }) => errorMessage(message)).join('\n')}
    >
      {faultsText(counts)}
    </Badge>
  );
}

export function Card({ id }: NodeProps) {
  const scene = useScene();
  const { body, figures, walk, selected, onSelect } = scene;
  const step = body.steps.find((other) => other.id === id);
  const unreached = !scene.reached.has(id);
  const problem = problemsOf(scene, id)[0]?.message ?? (unreached ? 'nothing leads to this step' : undefined);
  // A problem is the first thing to mend, and a walk has marks of its own.
  const faults = problem || walk ? [] : atStep(scene.faults, id);
  const turn = walk?.find((other) => other.step === id);
  const title = step ? sentence(id) : 'Entry';
  const kind =
    step?.type === 'message' && step.channel ? String(step.channel) : step && STEP_TYPES[step.type].label;

  return (
    <>
      {handles}
      <UnstyledButton
        className={classes.card}
        aria-pressed={selected === id}
        data-step={id}
        data-invalid={problem || countsOf(faults).fail ? true : undefined}
        data-walked={walk && (turn !== undefined || !step)}
        onClick={() => onSelect(id)}
      >
        <span className={classes.head}>
          <StepIcon type={step?.type} />
          <span className={classes.title}>{title}</span>
          {turn ? (
            <Badge component="span" color="accent" maw={110}>
              {turn.outcome ? outcomeText(turn.outcome, step) : 'Here now'}
            </Badge>
          ) : (
            kind && !title.startsWith(kind) && <span className={classes.kind}>{kind}</span>
          )}
        </span>
        {problem ? (
          <span className={classes.text} data-problem>
            <IconAlertCircle size={13} aria-label="Problem" /> {errorMessage(problem)}
          </span>
        ) : (
          <span className={classes.text}>{summary(body, step)}</span>
        )}
        {faults.length > 0 && <Flag faults={faults} />}
        {figures && (
          <span className={classes.counts}>
            {counts(figures, id, Boolean(body.conversions?.length)).map(([label, count]) => (
              <span key={label} data-count={label}>
                <b>{formatCompact(count)}</b> {label}{' '}
              </span>
            ))}
          </span>
        )}
      </UnstyledButton>
    </>
  );
}

export function Ending({ id }: NodeProps) {
  const { links, walk } = useScene();
  const link = links.find((other) => linkId(other) === id);
  return (
    <div className={classes.end} data-walked={walk && link && wasTaken(walk, link)}>
      {handles}
      End
    </div>
  );
}
