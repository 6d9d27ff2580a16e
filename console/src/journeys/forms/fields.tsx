// The fields that several of a journey's forms have.
import {
  Group,
  Input,
  NumberInput,
  Select,
  type SelectProps,
  Stack,
  Text,
  TextInput,
  Title,
} from '@mantine/core';
import type { ReactNode, Ref } from 'react';

import { typedValue } from '../../agents/form/fields';
import { useMirror } from '../../agents/form/mirror';
import { type Kind, usePublishedNames } from '../../definitions/hooks';
import { problemsAt } from '../../definitions/problems';
import type { EditorProps } from '../../editors/CodeEditor';
import { LiquidEditor } from '../../editors/LiquidEditor';
import { formatValue } from '../../ui/format';
import type { StepType } from '../journey';
import { readSpan, type Unit, UNITS } from '../wording';
import type { StepForm } from './form';
import classes from './forms.module.css';
import { useLiquidValues } from './known';

interface PartProps {
  title: string;
  hint?: string;
  children: ReactNode;
  ref?: Ref<HTMLDivElement>;
}

/** A titled run of fields. */
export function Part({ title, hint, children, ref }: PartProps) {
  return (
    <Stack ref={ref} component="section" aria-label={title} gap="sm" className={classes.part}>
      <div>
        <Title order={3}>{title}</Title>
        {hint && (
          <Text size="xs" c="dimmed" mt={2}>
            {hint}
          </Text>
        )}
      </div>
      {children}
    </Stack>
  );
}

export function Fault({ children }: { children?: string }) {
  return children && <Input.Error>{children}</Input.Error>;
}

interface SpanFieldProps {
  label: string;
  description?: string;
  placeholder?: string;
  error?: string;
  value: string | null | undefined;
  onChange: (span: string | undefined) => void;
  /** The unit that an empty field shows. */
  unit?: Unit;
}

/** A length of time, as a number and a unit. One that was written another way stays text. */
export function SpanField({ value, onChange, unit: usual = 'd', placeholder, ...wrapper }: SpanFieldProps) {
  const [[count, unit], type] = useMirror<typeof value, [number | string, Unit]>(
    value,
    (span) => onChange(span ?? undefined),
    (span) => readSpan(span ?? '') ?? ['', usual],
    (typed) => (typed[0] === '' ? undefined : typed.join('')),
  );
  if (value && !readSpan(value)) {
    return (
      <TextInput
        {...wrapper}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value || undefined)}
      />
    );
  }
  return (
    <Input.Wrapper {...wrapper} labelElement="div">
      <Group gap={6} wrap="nowrap" mt={wrapper.description ? 5 : 0} mb={wrapper.error ? 5 : 0}>
        <NumberInput
          aria-label={wrapper.label}
          w={72}
          allowNegative={false}
          allowDecimal={false}
          placeholder={placeholder}
          error={Boolean(wrapper.error)}
          value={count}
          onChange={(typed) => type([typed, unit])}
        />
        <Select
          aria-label={`${wrapper.label}, unit`}
          w={108}
          allowDeselect={false}
          data={Object.entries(UNITS).map(([short, word]) => ({ value: short, label: `${word}s` }))}
          value={unit}
          onChange={(picked) => type([count, picked as Unit])}
        />
      </Group>
    </Input.Wrapper>
  );
}

type NameSelectProps = Omit<SelectProps, 'value' | 'onChange'> & {
  kind: Kind;
  /** Narrows what is offered. */
  only?: string[];
  value: string | null | undefined;
  onChange: (name: string | undefined) => void;
};

/** One of a kind's published definitions. */
export function NameSelect({ kind, only, value, onChange, ...props }: NameSelectProps) {
  const published = usePublishedNames(kind);
  const names = only ?? published;
  return (
    <Select
      searchable
      allowDeselect={false}
      nothingFoundMessage={names.length > 0 ? 'Nothing has that name' : 'There are none yet'}
      {...props}
      data={[...new Set([...names, ...(value ? [formatValue(value)] : [])])]}
      value={value || null}
      onChange={(name) => onChange(name ?? undefined)}
    />
  );
}

type LiquidFieldProps = Omit<EditorProps, 'value'> & {
  form: Pick<StepForm<StepType>, 'known' | 'problems' | 'readOnly'>;
  /** Where its problems are. */
  at: string[];
  value: unknown;
};

export function LiquidField({ form, at, value, ...props }: LiquidFieldProps) {
  return (
    <LiquidEditor
      minLines={1}
      maxLines={16}
      {...props}
      value={formatValue(value)}
      values={useLiquidValues(form.known)}
      problems={problemsAt(form.problems, ...at)}
      readOnly={form.readOnly}
    />
  );
}

/** `true` and `5` are kept as such, so that conditions can compare them. */
export function ValueField({
  value,
  onChange,
  ...props
}: Omit<LiquidFieldProps, 'onChange'> & { onChange: (value: unknown) => void }) {
  const [text, type] = useMirror(value, onChange, formatValue, (typed) => typedValue(typed) ?? '');
  return <LiquidField hideLabel {...props} value={text} onChange={type} />;
}
