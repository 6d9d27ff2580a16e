// The unsaved draft, tried on an input: the prompt as it is typed, and the answer on request.
import { Alert, Button, Divider, Group, SegmentedControl, Text } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';
import { IconAlertCircle, IconPlayerPlay } from '@tabler/icons-react';

import { same } from '../../definitions/bodies';
import type { Draft } from '../../definitions/useDraft';
import { Section } from '../../ui/Page';
import { ErrorAlert, ProblemList } from '../../ui/states';
import type { Rehearsed } from '../editor/useRehearsal';
import { ValuesInput } from '../form/ValuesInput';
import { Answer } from './Answer';
import { Prompt } from './Prompt';
import { RowPicker } from './RowPicker';
import type { Sample } from './useSample';
import { useTrial } from './useTrial';
import { Warnings } from './Warnings';

interface PreviewProps {
  name: string;
  draft: Draft<'agent'>;
  sample: Sample;
  /** The inputs that the draft selects or reads. */
  wanted: string[];
  rehearsed: Rehearsed;
}

const SOURCES: { value: Sample['source']; label: string }[] = [
  { value: 'typed', label: 'Typed input' },
  { value: 'row', label: 'Catalog row' },
];

export function Preview({ name, draft, sample, wanted, rehearsed }: PreviewProps) {
  const { body } = draft;
  const { input } = sample;
  const trial = useTrial(name);
  const written = body.instructions.trim() !== '';
  const problems = written ? rehearsed.problems : [];
  const sound = written && problems.length === 0;
  const rehearsal = sound ? rehearsed.rehearsal : undefined;
  const warnings = [
    ...(rehearsal?.failure ? [rehearsal.failure.message] : []),
    ...(rehearsal?.warnings ?? []),
  ];

  // That nothing has been typed yet is no cause for alarm.
  const awaitsInput =
    sample.source === 'typed' &&
    rehearsal?.failure?.reason === 'missing_input' &&
    Object.keys(sample.typed).length === 0;

  const ready = sound && input !== undefined && draft.yaml === undefined;
  const run = () => ready && !trial.running && trial.start({ body, input });
  useHotkeys([['mod+Enter', run]], [], true);

  return (
    <Section
      title="Preview"
      description="Try your edits before you save them."
      actions={
        <SegmentedControl
          size="xs"
          aria-label="Try it on"
          data={SOURCES}
          value={sample.source}
          onChange={(source) => sample.choose({ source })}
        />
      }
    >
      {sample.source === 'row' ? (
        <RowPicker sample={sample} wanted={body.inputs ? wanted : []} />
      ) : (
        <ValuesInput
          names={body.inputs || wanted.length > 0 || Object.keys(sample.typed).length > 0 ? wanted : ['text']}
          values={sample.typed}
          onChange={(typed) => sample.choose({ typed })}
          open={!body.inputs}
        />
      )}
      {awaitsInput ? (
        <Text c="dimmed">Type a sample above, or pick a catalog row.</Text>
      ) : (
        <Warnings warnings={warnings} />
      )}
      {problems.length > 0 && (
        <Alert
          color="red"
          role="status"
          icon={<IconAlertCircle size={16} />}
          title="Fix this to try the draft"
        >
          <ProblemList problems={problems} />
        </Alert>
      )}
      <Group gap="sm" wrap="nowrap">
        <Button
          variant="light"
          flex="none"
          leftSection={<IconPlayerPlay size={16} />}
          disabled={!ready}
          loading={trial.running}
          onClick={run}
        >
          Run
        </Button>
        <Text size="xs" c="dimmed">
          {written
            ? 'One real run. It is logged, and counts toward the limits.'
            : 'Write the instructions first.'}
        </Text>
      </Group>
      <ErrorAlert error={trial.error ?? rehearsed.error} />
      <div aria-live="polite" hidden={!trial.run}>
        {trial.run && (
          <Answer run={trial.run} outdated={!same(trial.tried, { body, input })} known={warnings} />
        )}
      </div>
      {rehearsal?.request && (
        <>
          <Divider />
          <Prompt request={rehearsal.request} tokens={rehearsal.input_tokens} />
        </>
      )}
    </Section>
  );
}
