import { Button, Stack, Text } from '@mantine/core';
import { IconChevronRight } from '@tabler/icons-react';
import { useState } from 'react';

import { Section } from '../../ui/Page';
import { StateBadge } from '../../ui/StateBadge';
import { inBrief } from '../../ui/values';
import { type AgentBody, unlessEmpty } from '../agent';
import { AnswerInput, blankAnswer, problemsWithin } from './AnswerInput';
import { AddButton } from './fields';
import type { Form } from './form';
import classes from './form.module.css';
import { ValuesInput } from './ValuesInput';

type Example = NonNullable<AgentBody['examples']>[number];

export function Examples({ body, change, problems, readOnly }: Form) {
  const examples = body.examples ?? [];
  const [open, setOpen] = useState<number>();
  const names = Object.keys(body.inputs ?? examples[0]?.input ?? {});
  const set = (index: number, example: Example) => change({ examples: examples.with(index, example) });

  const add = () => {
    change({ examples: [...examples, { input: {}, output: blankAnswer(body.output) }] });
    setOpen(examples.length);
  };
  const remove = (index: number) => {
    change({ examples: unlessEmpty(examples.toSpliced(index, 1)) });
    setOpen(undefined);
  };

  return (
    <Section
      title="Examples"
      description="Inputs with the right answer. Two or three teach a model more than a long explanation."
      actions={!readOnly && <AddButton onClick={add}>Add an example</AddButton>}
    >
      {examples.length > 0 && (
        <div className={classes.rows}>
          {examples.map((example, index) => {
            const faults = problemsWithin(problems, 'examples', String(index), 'output');
            return (
              <details key={index} className={classes.example} open={open === index}>
                <summary
                  onClick={(event) => {
                    event.preventDefault();
                    setOpen(open === index ? undefined : index);
                  }}
                >
                  <IconChevronRight size={14} aria-hidden />
                  <Text span flex={3} miw={0} truncate>
                    {inBrief(example.input) || `Example ${index + 1}`}
                  </Text>
                  <Text span flex={2} miw={0} c="dimmed" ta="right" truncate>
                    {inBrief(example.output)}
                  </Text>
                  {faults.length > 0 && <StateBadge state="failed">Needs a fix</StateBadge>}
                </summary>
                {open === index && (
                  <Stack gap="sm" p="sm" pt={4}>
                    <div className={classes.columns}>
                      <Stack gap={4}>
                        <Text size="xs" c="dimmed">
                          Given
                        </Text>
                        <ValuesInput
                          names={names}
                          open={!readOnly && !body.inputs}
                          values={example.input}
                          onChange={(input) => set(index, { ...example, input })}
                        />
                      </Stack>
                      <Stack gap={4}>
                        <Text size="xs" c="dimmed">
                          It should say
                        </Text>
                        <AnswerInput
                          label="Right answer"
                          schema={body.output}
                          value={example.output}
                          onChange={(output) => set(index, { ...example, output: output ?? null })}
                          problems={faults}
                          readOnly={readOnly}
                        />
                      </Stack>
                    </div>
                    {!readOnly && (
                      <Button size="xs" variant="default" w="fit-content" onClick={() => remove(index)}>
                        Remove this example
                      </Button>
                    )}
                  </Stack>
                )}
              </details>
            );
          })}
        </div>
      )}
    </Section>
  );
}
