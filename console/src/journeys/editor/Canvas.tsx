// The graph, beside whatever is picked: the entry, a step, the checks, a test run or one person's path.
import { ActionIcon, Button, CloseButton, Tooltip } from '@mantine/core';
import { useCallbackRef, useHotkeys } from '@mantine/hooks';
import { IconAlertCircle, IconArrowBackUp, IconArrowForwardUp, IconPlayerPlay } from '@tabler/icons-react';
import { lazy, Suspense, useDeferredValue } from 'react';

import { same } from '../../definitions/bodies';
import { ChecksButton, ChecksPanel, StepFaults } from '../../standards/JourneyChecks';
import { faultsOf } from '../../standards/results';
import { plural, sentence } from '../../ui/format';
import { notify } from '../../ui/notify';
import { useSearchParams } from '../../ui/search';
import { Loaded, Loading } from '../../ui/states';
import { EntryForm } from '../forms/EntryForm';
import graphClasses from '../graph/graph.module.css';
import { problemsOf, type Scene } from '../graph/scene';
import { ENTRY, type StepType } from '../journey';
import { downstream, insert, type Link, linksOf, remove } from '../links';
import { PersonPath, stopsOf } from '../people/PersonPath';
import { useEntry, useFigures } from '../queries';
import { StepIcon } from '../StepIcon';
import { newStep } from '../stepTypes';
import { TestRun, useTestRun } from '../trial/TestRun';
import type { Bench } from './bench';
import classes from './editor.module.css';
import { Fields, SidePanel } from './SidePanel';
import { LooseProblems, StepPanel } from './StepPanel';

const Graph = lazy(() => import('../graph/Graph'));

const NOTHING_PICKED = { step: null, test: null, entry: null, checks: null };

export function Canvas(bench: Bench) {
  const { journey, editing, problems, checking, subject, readOnly } = bench;
  const { body, undo, redo, setSteps } = editing;
  const [params, setParams] = useSearchParams();
  const figures = useFigures(journey).data;
  const entry = useEntry(journey.name, params.entry);
  const test = useTestRun(journey.name, subject);

  const testing = params.test !== undefined && !readOnly;
  const walking = testing || params.entry !== undefined;
  const isChecking = params.checks !== undefined && !walking;
  const step = walking || isChecking ? undefined : body.steps.find(({ id }) => id === params.step);
  const select = (id: string) => setParams({ ...NOTHING_PICKED, step: id === ENTRY ? null : id });

  // The graph may be an edit behind, and must not insert into that older draft.
  const add = useCallbackRef((link: Link, type: StepType) => {
    // A published step's id would bring its figures, and the people who wait at it.
    const taken = [
      ...[...body.steps, ...(journey.published_body?.steps ?? [])].map(({ id }) => id),
      ...Object.keys(figures?.steps ?? {}),
    ];
    const added = newStep(type, taken);
    setSteps(insert(body.steps, link, added));
    select(added.id);
  });
  const removeStep = () => {
    if (!step || readOnly) return;
    const kept = remove(body.steps, step.id);
    const others = body.steps.length - kept.length - 1;
    setSteps(kept);
    select(ENTRY);
    if (others > 0)
      notify(
        `${sentence(step.id)} is deleted, with ${plural(others, 'step')} on its other paths. Undo brings them back.`,
      );
  };
  useHotkeys([
    ['mod+Z', () => undo?.()],
    ['mod+shift+Z', () => redo?.()],
    ['mod+Y', () => redo?.()],
    ...['Delete', 'Backspace'].map((key): [string, (event: KeyboardEvent) => void] => [
      key,
      ({ target }) => target instanceof HTMLElement && target.dataset.step === step?.id && removeStep(),
    ]),
  ]);

  const links = linksOf(body.steps);
  const scene: Scene = {
    body,
    links,
    reached: downstream(links, ENTRY),
    problems,
    faults: faultsOf(checking.checks.data),
    figures: figures?.entered ? figures : undefined,
    walk: entry.data ? stopsOf(entry.data) : testing ? test.data?.steps : undefined,
    selected: walking || isChecking ? undefined : (step?.id ?? ENTRY),
    onSelect: select,
    onInsert: readOnly ? undefined : add,
  };
  // Typing in a form must not wait for a large graph. A change of its shape shows at once.
  const earlier = useDeferredValue(scene);
  const drawn = earlier.selected === scene.selected && same(earlier.links, links) ? earlier : scene;
  const faulty = [ENTRY, ...body.steps.map(({ id }) => id)].filter((id) => problemsOf(scene, id).length > 0);
  const nextFaulty = faulty[(faulty.indexOf(scene.selected ?? '') + 1) % faulty.length];
  const tools = !readOnly && (
    <>
      <Tooltip label="Undo">
        <ActionIcon aria-label="Undo" disabled={!undo} onClick={undo}>
          <IconArrowBackUp size={16} />
        </ActionIcon>
      </Tooltip>
      <Tooltip label="Redo">
        <ActionIcon aria-label="Redo" disabled={!redo} onClick={redo}>
          <IconArrowForwardUp size={16} />
        </ActionIcon>
      </Tooltip>
      <Button
        size="xs"
        variant={testing ? 'light' : 'subtle'}
        color={testing ? undefined : 'gray'}
        leftSection={<IconPlayerPlay size={14} />}
        onClick={() => setParams({ ...NOTHING_PICKED, test: '1' })}
      >
        Test run
      </Button>
      <ChecksButton
        {...checking}
        open={isChecking}
        onClick={() => setParams({ ...NOTHING_PICKED, checks: '1' })}
      />
      {nextFaulty && (
        <Button
          size="xs"
          variant="subtle"
          color="red"
          leftSection={<IconAlertCircle size={14} />}
          onClick={() => select(nextFaulty)}
        >
          {plural(problems.length, 'problem')}
        </Button>
      )}
    </>
  );
  const close = <CloseButton aria-label="Close" onClick={() => setParams(NOTHING_PICKED)} />;
  const entryProblems = problemsOf(scene, ENTRY);

  return (
    <div className={classes.canvas}>
      <div className={classes.picture}>
        {tools && <div className={`${graphClasses.tools} ${classes.tools}`}>{tools}</div>}
        <Suspense fallback={<Loading />}>
          <Graph scene={drawn} />
        </Suspense>
      </div>
      {params.entry !== undefined ? (
        <SidePanel title={entry.data?.label ?? 'A person'} actions={close}>
          <Loaded query={entry}>
            {(detail) => <PersonPath entry={detail} steps={journey.published_body?.steps ?? []} />}
          </Loaded>
        </SidePanel>
      ) : testing ? (
        <SidePanel title="Test run" actions={close}>
          <TestRun editing={editing} subject={subject} run={test} sound={problems.length === 0} />
        </SidePanel>
      ) : isChecking ? (
        <SidePanel title="Checks" actions={close}>
          <ChecksPanel {...checking} />
        </SidePanel>
      ) : step ? (
        <StepPanel
          key={step.id}
          {...bench}
          step={step}
          figures={scene.figures}
          onRenamed={select}
          onRemove={removeStep}
        />
      ) : (
        <SidePanel
          title="Entry"
          icon={<StepIcon />}
          footer={
            <>
              <LooseProblems problems={entryProblems} loose={['steps', 'entry']} />
              {entryProblems.length === 0 && <StepFaults {...checking} step={ENTRY} />}
            </>
          }
        >
          <Fields readOnly={readOnly}>
            <EntryForm
              name={journey.name}
              value={body}
              change={editing.changeEntry}
              problems={entryProblems}
              readOnly={readOnly}
            />
          </Fields>
        </SidePanel>
      )}
    </div>
  );
}
