// Fields whose value is not the text that is typed in them.
import {
  ActionIcon,
  Button,
  NumberInput,
  type NumberInputProps,
  Textarea,
  type TextareaProps,
} from '@mantine/core';
import { IconPlus, IconX } from '@tabler/icons-react';

import type { Problem } from '../../api/client';
import type { EditorProps } from '../../editors/CodeEditor';
import { JsonEditor } from '../../editors/JsonEditor';
import { formatValue } from '../../ui/format';
import { useMirror } from './mirror';

type Holding<Value, Props> = Omit<Props, 'value' | 'onChange'> & {
  value: Value;
  onChange: (value: Value) => void;
};

export function NumberField({
  value,
  onChange,
  ...props
}: Holding<number | null | undefined, NumberInputProps>) {
  const [text, type] = useMirror<typeof value, string | number>(
    value,
    onChange,
    (number) => number ?? '',
    (typed) => (typed === '' || Number.isNaN(Number(typed)) ? undefined : Number(typed)),
  );
  return <NumberInput allowNegative={false} thousandSeparator="," {...props} value={text} onChange={type} />;
}

/** A number, true, false, a list or an object where the text is exactly that; `007` and `2.50` stay text. */
export function typedValue(text: string): unknown {
  if (text === '') return undefined;
  try {
    const value: unknown = JSON.parse(text);
    return value !== null && (typeof value === 'object' || String(value) === text) ? value : text;
  } catch {
    return text;
  }
}

/** For a place that takes a number, or else a text such as `20s`. */
export function numberOrText(text: string): number | string | undefined {
  return /^-?(\d+\.?\d*|\.\d+)$/.test(text.trim()) ? Number(text) : text || undefined;
}

/** Any value, typed as it would be in a spreadsheet's cell. */
export function CellField({
  value,
  onChange,
  parse = typedValue,
  ...props
}: Holding<unknown, TextareaProps & { parse?: (text: string) => unknown }>) {
  const [text, type] = useMirror(value, onChange, formatValue, parse);
  return (
    <Textarea
      autosize
      maxRows={6}
      {...props}
      value={text}
      onChange={(event) => type(event.currentTarget.value)}
    />
  );
}

function syntaxProblem(text: string): Problem | undefined {
  try {
    if (text.trim()) JSON.parse(text);
    return undefined;
  } catch (error) {
    const { message } = error as SyntaxError;
    const [, line, column] = /line (\d+) column (\d+)/.exec(message) ?? [];
    const what = message.replace(/( in JSON)? at (position|line) \d.*|^JSON\.parse: /g, '');
    const place = line ? { line: Number(line), column: Number(column) } : {};
    return { path: [], message: `this is not JSON yet. ${what}`, ...place };
  }
}

/** Unfinished JSON is kept as a text value, so that it is saved with the draft instead of being lost. */
export function JsonField({ value, onChange, problems, ...props }: Holding<unknown, EditorProps>) {
  const [text, type] = useMirror<unknown, string>(
    value,
    onChange,
    (shown) =>
      typeof shown === 'string' && syntaxProblem(shown) ? shown : (JSON.stringify(shown, null, 2) ?? ''),
    (typed) => (syntaxProblem(typed) ? typed : typed.trim() ? JSON.parse(typed) : undefined),
  );
  const syntax = syntaxProblem(text);
  const unplaced = problems?.map(({ path, message }) => ({
    path,
    message: path.length > 1 ? `at ${path.slice(1).join(' › ')}: ${message}` : message,
  }));
  return <JsonEditor {...props} value={text} onChange={type} problems={syntax ? [syntax] : unplaced} />;
}

export function AddButton({ children, onClick }: { children: string; onClick: () => void }) {
  return (
    <Button
      size="xs"
      variant="default"
      w="fit-content"
      leftSection={<IconPlus size={14} />}
      onClick={onClick}
    >
      {children}
    </Button>
  );
}

export function RemoveButton({ what, onClick }: { what: string; onClick: () => void }) {
  return (
    <ActionIcon size={32} aria-label={`Remove ${what}`} onClick={onClick}>
      <IconX size={16} />
    </ActionIcon>
  );
}
