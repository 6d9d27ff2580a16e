// What a whole set and a single case can both hold an agent to.
import { Group, Input, Stack, Textarea } from '@mantine/core';

import { unlessEmpty } from '../agents/agent';
import { AddButton, CellField, RemoveButton } from '../agents/form/fields';
import type { Problem, Schemas } from '../api/client';
import { NamedValues } from '../journeys/forms/NamedValues';
import { TextRules } from '../standards/TextRules';

interface StatementsProps {
  label: string;
  /** Such as "outcome". */
  noun: string;
  placeholder: string;
  value: string[] | undefined;
  error?: string;
  onChange: (statements: string[] | undefined) => void;
}

/** Statements that a model grades. */
export function Statements({ label, noun, placeholder, value = [], error, onChange }: StatementsProps) {
  return (
    <Input.Wrapper
      label={label}
      labelElement="div"
      description="A model marks each one passed, failed or inconclusive, and you can overrule it."
      error={error}
    >
      <Stack gap={6} my={6}>
        {value.map((text, place) => (
          <Group key={place} gap={6} wrap="nowrap" align="flex-start">
            <Textarea
              flex={1}
              autosize
              aria-label={`${label} ${place + 1}`}
              placeholder={placeholder}
              value={text}
              onChange={(event) => onChange(value.with(place, event.currentTarget.value))}
            />
            <RemoveButton
              what={`${noun} ${place + 1}`}
              onClick={() => onChange(value.length > 1 ? value.toSpliced(place, 1) : undefined)}
            />
          </Group>
        ))}
        <AddButton
          onClick={() => onChange([...value, ''])}
        >{`Add ${value.length ? 'another' : 'the first'} ${noun}`}</AddButton>
      </Stack>
    </Input.Wrapper>
  );
}

type Checks = Schemas['TestChecks'];

interface ExactChecksProps {
  output: unknown;
  value: Checks | null | undefined;
  /** Their paths start within the checks. */
  problems: Problem[];
  onChange: (checks: Checks | undefined) => void;
}

export function ExactChecks({ value, onChange, ...props }: ExactChecksProps) {
  const change = (parts: Checks) => onChange(unlessEmpty({ ...value, ...parts }));
  return (
    <Stack gap="sm">
      <TextRules {...props} rules={value ?? {}} change={change} />
    </Stack>
  );
}

interface MocksProps {
  tools: string[];
  value: Record<string, unknown> | undefined;
  error?: string;
  onChange: (mocks: Record<string, unknown> | undefined) => void;
}

export function Mocks({ tools, value, error, onChange }: MocksProps) {
  return (
    <Input.Wrapper
      label="Mocked answers"
      labelElement="div"
      description="What a tool answers instead of being called: text, or JSON."
      error={error}
    >
      <Stack my={6}>
        <NamedValues<unknown>
          adding="Mock a tool"
          suggestions={tools}
          values={value}
          blank={{ ok: true }}
          onChange={(mocks) => onChange(Object.keys(mocks).length > 0 ? mocks : undefined)}
        >
          {(tool, answer, set) => (
            <CellField
              aria-label={`What ${tool} answers`}
              value={answer}
              onChange={(given) => set(given ?? '')}
            />
          )}
        </NamedValues>
      </Stack>
    </Input.Wrapper>
  );
}
