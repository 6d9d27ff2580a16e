// Stored text and data, shown as text and never as HTML.
import { ActionIcon, Code, Tooltip } from '@mantine/core';
import { useClipboard } from '@mantine/hooks';
import { IconCheck, IconCopy } from '@tabler/icons-react';
import { Fragment, type ReactNode } from 'react';

import { formatValue } from './format';
import classes from './values.module.css';

export function CopyIcon({ text, label = 'Copy' }: { text: string; label?: string }) {
  const { copy, copied, error } = useClipboard();
  return (
    <Tooltip label={error ? 'Select the text to copy it' : copied ? 'Copied' : label}>
      <ActionIcon size="sm" aria-label={label} onClick={() => copy(text)}>
        {copied ? <IconCheck size={14} /> : <IconCopy size={14} />}
      </ActionIcon>
    </Tooltip>
  );
}

/** Errand's own words, with `code` between backticks. */
export function WithCode({ text }: { text: string }) {
  return text.split('`').map((part, index) => (index % 2 ? <Code key={index}>{part}</Code> : part));
}

interface BlockProps {
  /** Names the block for screen readers. */
  label: string;
  maxHeight?: number;
}

function Block({
  label,
  maxHeight = 420,
  text,
  mono,
  children,
}: BlockProps & TextProps & { children: ReactNode }) {
  return (
    <div className={classes.block}>
      <pre role="group" aria-label={label} tabIndex={0} data-mono={mono || undefined} style={{ maxHeight }}>
        {children}
      </pre>
      <div className={classes.copy}>
        <CopyIcon text={text} />
      </div>
    </div>
  );
}

interface TextProps {
  text: string;
  mono?: boolean;
}

export function TextView(props: BlockProps & TextProps) {
  return <Block {...props}>{props.text}</Block>;
}

const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?)/;
const MOST_COLOURED = 50_000;

export function JsonView({ value, ...block }: BlockProps & { value: unknown }) {
  const text = JSON.stringify(value ?? null, null, 2);
  // Splitting on a group leaves the strings at the odd places.
  const parts = text.length > MOST_COLOURED ? [text] : text.split(JSON_TOKEN);
  return (
    <Block {...block} text={text} mono>
      {parts.map((part, index) =>
        index % 2 ? (
          <span key={index} className={part.endsWith(':') ? classes.key : classes.string}>
            {part}
          </span>
        ) : (
          part
        ),
      )}
    </Block>
  );
}

/** Labels beside their values. An entry that is `false` is left out. */
export function Facts({ items }: { items: ([label: string, value: ReactNode] | false)[] }) {
  return (
    <dl className={classes.facts}>
      {items
        .filter((item) => item !== false)
        .map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An input or an answer on one line, without the names of its values. */
export const inBrief = (value: unknown) =>
  (isRecord(value) ? Object.values(value) : [value]).map(formatValue).filter(Boolean).join(', ');

/** An input or an answer in its plainest form: text, named values, or else JSON. */
export function ValueView({ value, ...block }: BlockProps & { value: unknown }) {
  if (typeof value === 'string') return <TextView {...block} text={value} />;
  const entries = isRecord(value) ? Object.entries(value) : [];
  if (entries.length === 0 || entries.some(([, inner]) => [inner].flat().some(isRecord))) {
    return <JsonView {...block} value={value} />;
  }
  return (
    <div role="group" aria-label={block.label} className={`${classes.block} ${classes.padded}`}>
      <Facts items={entries.map(([name, inner]) => [name, formatValue(inner) || '–'])} />
    </div>
  );
}
