// Rules that every answer must meet before anyone sees it.
import { Button, Stack, Textarea } from '@mantine/core';

import type { Schemas } from '../../api/client';
import { errorAt } from '../../definitions/problems';
import { ModelPicker } from '../../editors/ModelPicker';
import { TextRules } from '../../standards/TextRules';
import { Section } from '../../ui/Page';
import { unlessEmpty } from '../agent';
import { problemsWithin } from './AnswerInput';
import { AddButton } from './fields';
import type { Form } from './form';
import classes from './form.module.css';

type Guard = Schemas['AgentGuard'];

export function Guards({ body, change, problems, readOnly }: Form) {
  const guards = body.guards ?? [];

  const fields = (guard: Guard, place: number) => {
    const set = (parts: Guard) => change({ guards: guards.with(place, { ...guard, ...parts }) });
    const faults = problemsWithin(problems, 'guards', String(place));
    return (
      <Stack key={place} role="group" aria-label={`Guard ${place + 1}`} gap="sm" p="sm">
        <TextRules output={body.output} rules={guard} change={set} problems={faults} />
        <Textarea
          label="A rule in your own words"
          description="A model judges each answer against it, which takes time and credits."
          placeholder="Never promises a refund."
          autosize
          value={guard.rule ?? ''}
          error={errorAt(faults, 'rule')}
          onChange={({ currentTarget: { value } }) =>
            set(value ? { rule: value } : { rule: undefined, model: undefined })
          }
        />
        {(guard.rule || guard.model) && (
          <ModelPicker
            label="Judged by"
            unset="The agent’s model"
            value={guard.model ?? ''}
            error={errorAt(faults, 'model')}
            onChange={(model) => set({ model: unlessEmpty(model) })}
          />
        )}
        {!readOnly && (
          <Button
            size="xs"
            variant="default"
            w="fit-content"
            onClick={() => change({ guards: unlessEmpty(guards.toSpliced(place, 1)) })}
          >
            Remove this guard
          </Button>
        )}
      </Stack>
    );
  };

  return (
    <Section
      title="Guards"
      description="An answer that breaks one is never delivered. The agent gets one more try, and then the fallback is used."
      actions={
        !readOnly && <AddButton onClick={() => change({ guards: [...guards, {}] })}>Add a guard</AddButton>
      }
    >
      {guards.length > 0 && <div className={classes.rows}>{guards.map(fields)}</div>}
    </Section>
  );
}
