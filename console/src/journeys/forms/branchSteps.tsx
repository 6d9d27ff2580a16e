// The steps that split people among paths.
import { ActionIcon, Alert, Button, Checkbox, Group, Stack, Text } from '@mantine/core';
import { IconArrowUp, IconTrophy } from '@tabler/icons-react';
import type { ReactNode } from 'react';

import { AddButton, NumberField, RemoveButton } from '../../agents/form/fields';
import { errorAt } from '../../definitions/problems';
import { END } from '../journey';
import { Condition, EventCondition, EventField } from './conditions';
import { Fault, Part, SpanField } from './fields';
import { replaced, type StepForm, without } from './form';
import classes from './forms.module.css';
import { NameField } from './NameField';

const MOST_PATHS = 8;
/** What the server records of those who take no named path. */
const OUTCOMES = ['else', 'control', 'exited', 'removed'];

interface PathsProps<Path> {
  paths: Path[];
  onChange: (paths: Path[]) => void;
  blank: Omit<Path, 'name'>;
  /** Whether an earlier path wins over a later one. */
  ordered?: boolean;
  beside?: (path: Path, change: (parts: Partial<Path>) => void) => ReactNode;
  children?: (path: Path, change: (parts: Partial<Path>) => void, place: string) => ReactNode;
}

function Paths<Path extends { name: string }>({
  paths,
  onChange,
  blank,
  ordered,
  beside,
  children,
}: PathsProps<Path>) {
  const has = (name: string) => paths.some((path) => path.name === name);
  const add = () => {
    let number = paths.length + 1;
    while (has(`Path ${number}`)) number += 1;
    onChange([...paths, { name: `Path ${number}`, ...blank, next: END } as unknown as Path]);
  };
  const raise = (path: Path, place: number) =>
    onChange([...paths.slice(0, place - 1), path, ...without(paths, place).slice(place - 1)]);

  return (
    <>
      {paths.map((path, place) => {
        const change = (parts: Partial<Path>) => onChange(replaced(paths, place, parts));
        return (
          <Stack key={place} gap={8} role="group" aria-label={path.name} className={children && classes.item}>
            <Group gap={6} wrap="nowrap" align="flex-start">
              <NameField
                name={path.name}
                fault={(name) => (has(name) || OUTCOMES.includes(name) ? 'That name is taken.' : undefined)}
                onRename={(name) => change({ name } as Partial<Path>)}
              />
              {beside?.(path, change)}
              {ordered && place > 0 && (
                <ActionIcon size={32} aria-label={`Move ${path.name} up`} onClick={() => raise(path, place)}>
                  <IconArrowUp size={16} />
                </ActionIcon>
              )}
              {paths.length > 1 && (
                <RemoveButton what={path.name} onClick={() => onChange(without(paths, place))} />
              )}
            </Group>
            {children?.(path, change, String(place))}
          </Stack>
        );
      })}
      {paths.length < MOST_PATHS && <AddButton onClick={add}>Add a path</AddButton>}
    </>
  );
}

export function DecisionStep({ value, change, problems, known }: StepForm<'decision'>) {
  return (
    <Part title="Yes, if">
      <Condition
        label="Condition"
        known={known}
        value={value.if}
        error={errorAt(problems, 'if')}
        onChange={(filter) => change({ if: filter })}
      />
    </Part>
  );
}

export function AudiencePathsStep({ value, change, problems, known }: StepForm<'audience_paths'>) {
  return (
    <Part title="Paths" hint="A person takes the first that fits.">
      <Paths ordered paths={value.paths} blank={{}} onChange={(paths) => change({ paths })}>
        {(path, set, place) => (
          <Condition
            label={`Who takes ${path.name}`}
            known={known}
            value={path.if}
            error={errorAt(problems, 'paths', place)}
            onChange={(filter) => set({ if: filter })}
          />
        )}
      </Paths>
    </Part>
  );
}

export function ActionPathsStep({ value, change, problems }: StepForm<'action_paths'>) {
  return (
    <>
      <SpanField
        label="Wait up to"
        placeholder="1"
        value={value.window}
        error={errorAt(problems, 'window')}
        onChange={(span) => change({ window: span })}
      />
      <Checkbox
        label="Wait out the whole time, then take the highest path"
        description="Otherwise a person moves on with the first thing that they do."
        checked={value.ranked ?? false}
        onChange={(event) => change({ ranked: event.currentTarget.checked || undefined })}
      />
      <Part title="Paths">
        <Paths ordered paths={value.paths} blank={{ event: '' }} onChange={(paths) => change({ paths })}>
          {(path, set, place) => (
            <>
              <EventField
                label="They do"
                value={path.event}
                error={errorAt(problems, 'paths', place, 'event')}
                onChange={(event) => set({ event })}
              />
              <EventCondition
                event={path.event}
                value={path.where}
                error={errorAt(problems, 'paths', place, 'where')}
                onChange={(where) => set({ where })}
              />
            </>
          )}
        </Paths>
      </Part>
    </>
  );
}

export function ExperimentStep({ value, change, problems }: StepForm<'experiment'>) {
  const { paths, winner } = value;
  const control = value.control ?? 0;
  const total = paths.reduce((sum, { share }) => sum + share, control);
  const share = { w: 76, suffix: '%', max: 100, allowDecimal: false };
  const even = () => {
    const [each, over] = [Math.floor((100 - control) / paths.length), (100 - control) % paths.length];
    change({ paths: paths.map((path, place) => ({ ...path, share: each + (place < over ? 1 : 0) })) });
  };
  return (
    <>
      {winner && (
        <Alert color="green" role="note" icon={<IconTrophy size={16} />}>
          <Group justify="space-between" gap={8}>
            <Text>Everyone takes {winner}.</Text>
            <Button size="xs" variant="default" onClick={() => change({ winner: undefined })}>
              Split again
            </Button>
          </Group>
        </Alert>
      )}
      <Part title="Paths" hint="Each person gets one at random, and the same one if they enter again.">
        <Paths
          paths={paths}
          blank={{ share: 0 }}
          onChange={(changed) => change({ paths: changed })}
          beside={(path, set) => (
            <NumberField
              aria-label={`Share of ${path.name}`}
              {...share}
              value={path.share}
              onChange={(typed) => set({ share: typed ?? 0 })}
            />
          )}
        />
        <NumberField
          label="Control group"
          description="They leave here and get nothing, which shows what would have happened anyway."
          {...share}
          w={undefined}
          styles={{ wrapper: { width: share.w } }}
          placeholder="None"
          value={value.control}
          error={errorAt(problems, 'control')}
          onChange={(typed) => change({ control: typed ?? undefined })}
        />
        {total !== 100 && (
          <Group justify="space-between" gap={8}>
            <Fault>{`These add up to ${total}%, not 100%.`}</Fault>
            <Button size="xs" variant="default" onClick={even}>
              Split evenly
            </Button>
          </Group>
        )}
      </Part>
      <SpanField
        label="Count conversions for"
        description="From when a person reaches this step."
        placeholder="7"
        value={value.window}
        error={errorAt(problems, 'window')}
        onChange={(span) => change({ window: span })}
      />
    </>
  );
}
