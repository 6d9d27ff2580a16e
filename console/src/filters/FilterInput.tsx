// Edits a filter with pickers, or as text. It knows only fields' names and kinds, so any record will do.
import { Group, SegmentedControl, Skeleton, Stack, Text, Textarea } from '@mantine/core';
import { useState } from 'react';

import { capitalize } from '../ui/format';
import { useFilterCheck } from './check';
import {
  type Filter,
  fromDocument,
  isComplete,
  newGroup,
  newRule,
  type RuleGroup,
  rulesOf,
  toDocument,
} from './draft';
import classes from './filters.module.css';
import { GroupEditor } from './GroupEditor';
import type { FilterField } from './operators';

interface FilterInputProps {
  label: string;
  fields: FilterField[];
  /** What a field is called here. */
  noun?: string;
  /** The field to start a new condition on, beside those in `value`. */
  startOn?: string;
  /** A filter as text, to show what one looks like. */
  example?: string;
  /** To show another filter, give the input a new `key`. */
  value: Filter | undefined;
  /** Gives text or a document, faults and all. `useFilterCheck` says when it is sound. */
  onChange: (filter: Filter | undefined) => void;
}

function firstDraft(document: Filter | null, fields: FilterField[], startOn?: string): RuleGroup {
  const rule = newRule(fields.find(({ name }) => name === startOn) ?? fields[0]);
  if (!document) return newGroup('all', [rule]);
  const group = fromDocument(document);
  if (startOn === undefined) return group;
  return newGroup('all', [...(group.match === 'all' ? group.parts : [group]), rule]);
}

export function FilterInput({
  label,
  fields,
  noun = 'Field',
  example = 'status = active and price > 10',
  startOn,
  value,
  onChange,
}: FilterInputProps) {
  const checked = useFilterCheck(value);
  const [asText, setAsText] = useState(false);
  const [draft, setDraft] = useState<RuleGroup>();
  const [soundText, setSoundText] = useState('');

  if (checked?.text != null && checked.text !== soundText) setSoundText(checked.text);
  if (!asText && !draft && checked) {
    if (checked.problem) setAsText(true);
    else setDraft(firstDraft(checked.document, fields, startOn));
  }

  const switchView = (view: string) => {
    setAsText(view === 'Text');
    setDraft(undefined);
    if (view === 'Text' && checked?.problem) onChange(soundText || undefined);
  };
  const views = (
    <SegmentedControl
      size="xs"
      aria-label="View of the filter"
      data={[{ value: 'Builder', label: 'Builder', disabled: asText && Boolean(checked?.problem) }, 'Text']}
      value={asText ? 'Text' : 'Builder'}
      onChange={switchView}
    />
  );
  const build = (group: RuleGroup) => {
    setDraft(group);
    onChange(toDocument(group));
  };
  const problem = checked?.problem ? capitalize(checked.problem) : undefined;
  const halfMade = draft && !rulesOf(draft).every(isComplete);

  return (
    <Stack gap={8} role="group" aria-label={label} className={classes.filter}>
      {asText && (
        <>
          <Group justify="space-between" gap={8} wrap="nowrap">
            <Text c="dimmed">Join conditions with and, or, not and parentheses.</Text>
            {views}
          </Group>
          <Textarea
            aria-label="Filter as text"
            placeholder={example}
            autosize
            minRows={2}
            maxRows={8}
            spellCheck={false}
            styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)' } }}
            error={problem}
            value={typeof value === 'string' ? value : value ? soundText : ''}
            onChange={(event) => onChange(event.currentTarget.value || undefined)}
          />
        </>
      )}
      {!asText && !draft && <Skeleton height={96} />}
      {draft && <GroupEditor group={draft} fields={fields} noun={noun} corner={views} onChange={build} />}
      {draft && problem && (
        <Text role="status" size="xs" c={halfMade ? 'dimmed' : 'var(--mantine-color-error)'}>
          {halfMade ? 'Give each condition a value, or remove it.' : problem}
        </Text>
      )}
    </Stack>
  );
}
