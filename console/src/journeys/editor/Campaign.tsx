// The short form of a journey that is one message.
import { Paper, Stack } from '@mantine/core';

import { CampaignChecks } from '../../standards/JourneyChecks';
import { Section } from '../../ui/Page';
import { EntryForm } from '../forms/EntryForm';
import { knownAtEntry } from '../forms/known';
import { MessageRules, MessageWords } from '../forms/MessageStep';
import { problemsOf } from '../graph/scene';
import { ENTRY, type Step, type StepOf } from '../journey';
import { MessagePreview } from '../trial/MessagePreview';
import type { Bench } from './bench';
import classes from './editor.module.css';
import { Fields } from './SidePanel';
import { LooseProblems } from './StepPanel';

export function Campaign({
  journey,
  editing,
  problems,
  checking,
  subject,
  readOnly,
  step,
}: Bench & { step: StepOf<'message'> }) {
  const { body, changeStep, changeEntry } = editing;
  const own = problemsOf({ body, problems }, step.id);
  const others = problemsOf({ body, problems }, ENTRY);
  const form = {
    value: step,
    change: (parts: Partial<Step>) => changeStep(step.id, parts),
    problems: own,
    readOnly,
    known: knownAtEntry(subject.context),
  };
  return (
    <div className={classes.campaign}>
      <Stack gap="md">
        <Section title="The message">
          <Fields readOnly={readOnly}>
            <MessageWords {...form} />
          </Fields>
        </Section>
        <Section title="Who gets it, and when">
          <Fields readOnly={readOnly}>
            <EntryForm
              short
              name={journey.name}
              value={body}
              change={changeEntry}
              problems={others}
              readOnly={readOnly}
            />
          </Fields>
        </Section>
        <Paper withBorder p="md">
          <Fields readOnly={readOnly}>
            <MessageRules {...form} />
          </Fields>
        </Paper>
      </Stack>
      <Stack gap="md" className={classes.preview}>
        <LooseProblems problems={[...own, ...others]} loose={['entry']} />
        {!readOnly && (
          <Paper withBorder p="md">
            <MessagePreview
              name={journey.name}
              step={step}
              known={form.known}
              subject={subject}
              sound={own.length === 0}
            />
          </Paper>
        )}
        {problems.length === 0 && <CampaignChecks {...checking} />}
      </Stack>
    </div>
  );
}
