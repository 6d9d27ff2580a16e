// A catalog's agent fields, above its rows: how far each has got, and what to do next.
import {
  ActionIcon,
  Anchor,
  Button,
  Group,
  Menu,
  Paper,
  Progress,
  Text,
  UnstyledButton,
} from '@mantine/core';
import { IconDots, IconPlayerPause, IconPlayerPlay, IconRefresh, IconSparkles } from '@tabler/icons-react';

import { useCan } from '../../api/session';
import { confirm } from '../../ui/confirm';
import { capitalize, formatMoney, formatNumber, plural } from '../../ui/format';
import { ButtonLink } from '../../ui/links';
import { RelativeTime } from '../../ui/RelativeTime';
import { useSearchParams } from '../../ui/search';
import type { Catalog, Field } from '../catalog';
import { CELL_STATES, type CellState } from '../rows/cellStates';
import { FieldActions } from './FieldActions';
import { useSteer } from './fields';
import classes from './fields.module.css';
import { countOf, FieldStatus } from './FieldStatus';
import { offerRerun } from './RerunOffer';

const STATES = Object.keys(CELL_STATES) as CellState[];
const ANSWERED: CellState[] = ['filled', 'edited', 'outdated', 'failed'];
/** A halted field that tries again sooner than this is only checking, and promises nothing. */
const SOON_MS = 60_000;
const SMALL = { size: 'compact-xs', variant: 'default' } as const;

interface FieldProps {
  catalog: string;
  field: Field;
}

function Bar({ field }: { field: Field }) {
  const wanted = countOf(field, ...STATES) - countOf(field, 'skipped');
  return (
    <Progress.Root size={6} className={classes.bar} transitionDuration={300}>
      {ANSWERED.map((state) => (
        <Progress.Section
          key={state}
          aria-label={CELL_STATES[state].label}
          color={`${CELL_STATES[state].color}.5`}
          value={(100 * countOf(field, state)) / Math.max(wanted, 1)}
        />
      ))}
    </Progress.Root>
  );
}

/** Each count narrows the grid to its rows. */
function Counts({ field }: { field: Field }) {
  const [, setParams] = useSearchParams();
  const show = (state: CellState) => setParams({ field: field.name, state, column: field.columns.at(-1) });
  return (
    <Group gap="2px 12px" className={classes.counts}>
      {STATES.filter((state) => countOf(field, state) > 0).map((state) => (
        <Anchor
          key={state}
          component="button"
          size="xs"
          c={state === 'failed' ? 'red' : 'dimmed'}
          onClick={() => show(state)}
        >
          {formatNumber(countOf(field, state))} {state}
        </Anchor>
      ))}
      {field.cost > 0 && (
        <Text size="xs" c="dimmed">
          {formatMoney(field.cost)} spent
        </Text>
      )}
    </Group>
  );
}

function NextSteps({ catalog, field }: FieldProps) {
  const { name, state } = field;
  const steer = useSteer({ name: catalog, field: name });
  const cancel = async () => {
    const body = 'What is filled stays. The other cells are left as they are, and you can fill them later.';
    if (await confirm({ title: `Stop filling ${name}?`, body, action: 'Stop filling' }))
      steer.mutate('cancel');
  };
  const rerun = (cells: 'outdated' | 'failed' | 'empty', verb: string) =>
    countOf(field, cells) > 0 && (
      <Button
        {...SMALL}
        variant={cells === 'outdated' ? 'light' : 'default'}
        leftSection={<IconRefresh size={13} />}
        onClick={() => offerRerun(catalog, name, { cells })}
      >
        {verb} {formatNumber(countOf(field, cells))} {cells}
      </Button>
    );

  if (state === 'stopping') return null;
  if (state === 'broken' || state === 'detached') {
    return (
      <ButtonLink {...SMALL} to="/catalogs/$name/fields/$field" params={{ name: catalog, field: name }}>
        {state === 'broken' ? 'Change the field' : 'Attach again'}
      </ButtonLink>
    );
  }
  if (state === 'idle') {
    return (
      <>
        {rerun('outdated', 'Refill')}
        {rerun('failed', 'Rerun')}
        {rerun('empty', 'Fill')}
      </>
    );
  }
  const Icon = state === 'filling' ? IconPlayerPause : IconPlayerPlay;
  return (
    <>
      <Button
        {...SMALL}
        leftSection={<Icon size={13} />}
        onClick={() => steer.mutate(state === 'filling' ? 'pause' : 'resume')}
      >
        {state === 'filling' ? 'Pause' : state === 'paused' ? 'Resume' : 'Try now'}
      </Button>
      {countOf(field, 'queued', 'waiting') > 0 && (
        <Button {...SMALL} onClick={() => void cancel()}>
          Cancel
        </Button>
      )}
    </>
  );
}

function FieldLine({ catalog, field }: FieldProps) {
  const canWrite = useCan('catalogs:write');
  const [{ only }, setParams] = useSearchParams();
  const { name, columns, message, resumes_at, state } = field;
  return (
    <div role="group" aria-label={`Field ${name}`} className={classes.line}>
      <UnstyledButton
        className={classes.name}
        title="Show only the columns that it reads and fills"
        aria-pressed={only === name}
        onClick={() => setParams({ only: only === name ? null : name, column: columns.at(-1) })}
      >
        <IconSparkles size={14} aria-hidden />
        <Text span fw={500} truncate>
          {name}
        </Text>
      </UnstyledButton>
      <FieldStatus field={field} />
      {state === 'detached' ? (
        <Text size="xs" c="dimmed" className={classes.detached}>
          The agent no longer fills {plural(columns.length, 'column')}: {columns.join(', ')}. The values stay.
        </Text>
      ) : (
        <>
          <Bar field={field} />
          <Counts field={field} />
        </>
      )}
      <Group gap={6} justify="flex-end" className={classes.steps}>
        {canWrite && <NextSteps catalog={catalog} field={field} />}
        <Menu width={250}>
          <Menu.Target>
            <ActionIcon size="sm" aria-label={`Actions for the field ${name}`}>
              <IconDots size={16} />
            </ActionIcon>
          </Menu.Target>
          <Menu.Dropdown>
            <FieldActions catalog={catalog} field={field} />
          </Menu.Dropdown>
        </Menu>
      </Group>
      {message && (
        <Text role="status" size="xs" c={state === 'broken' ? 'red' : 'yellow'} className={classes.message}>
          {capitalize(message).replace(/\.?$/, '.')}{' '}
          {resumes_at && Date.parse(resumes_at) - Date.now() > SOON_MS && (
            <>
              It goes on by itself <RelativeTime time={resumes_at} />.
            </>
          )}
        </Text>
      )}
    </div>
  );
}

export function FieldList({ catalog: { name, fields } }: { catalog: Catalog }) {
  if (fields.length === 0) return null;
  return (
    <Paper component="section" aria-label="Agent fields" withBorder className={classes.list}>
      {fields.map((field) => (
        <FieldLine key={field.name} catalog={name} field={field} />
      ))}
    </Paper>
  );
}
