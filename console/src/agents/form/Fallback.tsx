import { Switch } from '@mantine/core';
import { useState } from 'react';

import { Section } from '../../ui/Page';
import { AnswerInput, blankAnswer, problemsWithin } from './AnswerInput';
import type { Form } from './form';

export function Fallback({ body, change, problems, readOnly, variables }: Form) {
  const [setAside, setSetAside] = useState<unknown>();
  const used = body.fallback != null;

  const toggle = () => {
    setSetAside(body.fallback);
    change({ fallback: used ? undefined : (setAside ?? blankAnswer(body.output)) });
  };

  return (
    <Section
      title="Fallback"
      description="The answer that a caller gets when a run fails. Catalog cells stay empty instead."
      actions={<Switch aria-label="Use a fallback" checked={used} onChange={toggle} />}
    >
      {used && (
        <AnswerInput
          label="Fallback answer"
          schema={body.output}
          value={body.fallback}
          onChange={(fallback) => change({ fallback: fallback ?? '' })}
          problems={problemsWithin(problems, 'fallback')}
          readOnly={readOnly}
          variables={variables}
        />
      )}
    </Section>
  );
}
