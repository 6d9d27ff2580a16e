// Fields that triggers and channel identities share.
import { Input, TextInput } from '@mantine/core';

import { unlessEmpty } from '../agents/agent';
import type { Problem } from '../api/client';
import { problemsAt } from '../definitions/problems';
import { LiquidEditor } from '../editors/LiquidEditor';
import type { Vocabulary } from '../editors/liquidCompletion';
import { NamedValues } from '../journeys/forms/NamedValues';

interface DescribedProps {
  value: string | null | undefined;
  onChange: (description: string | undefined) => void;
}

export function Description({ value, onChange }: DescribedProps) {
  return (
    <TextInput
      label="Description"
      placeholder="For your team"
      value={value ?? ''}
      onChange={(event) => onChange(unlessEmpty(event.currentTarget.value))}
    />
  );
}

interface ContextProps {
  value: Record<string, string> | undefined;
  onChange: (context: Record<string, string> | undefined) => void;
  /** Where its problems are. */
  at: string[];
  form: { problems: Problem[]; readOnly: boolean };
  values?: Vocabulary['values'];
}

export function ContextField({ value, onChange, at, form, values }: ContextProps) {
  return (
    <Input.Wrapper label="Context" description="More facts for the agent, by name." labelElement="div">
      <div style={{ marginTop: 6 }}>
        <NamedValues
          adding="Add a fact"
          values={value}
          blank=""
          onChange={(all) => onChange(unlessEmpty(all))}
        >
          {(name, source, set) => (
            <LiquidEditor
              label={`Value of ${name}`}
              hideLabel
              minLines={1}
              value={source}
              values={values}
              problems={problemsAt(form.problems, ...at, name)}
              readOnly={form.readOnly}
              onChange={set}
            />
          )}
        </NamedValues>
      </div>
    </Input.Wrapper>
  );
}
