import { Button, CloseButton, Group, Select, Stack, Text } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import type { ReactNode } from 'react';

import { newGroup, newRule, type Part, type RuleGroup } from './draft';
import classes from './filters.module.css';
import { type FilterField, IN_PLACE } from './operators';
import { RuleRow } from './RuleRow';

/** Deeper groups are shown, but are made in the text form, where they are easier to read. */
const DEEPEST_OFFERED = 2;
const MATCHES: RuleGroup['match'][] = ['all', 'any', 'none', 'not all'];

interface GroupEditorProps {
  group: RuleGroup;
  fields: FilterField[];
  noun: string;
  depth?: number;
  /** Goes at the end of the first line. */
  corner?: ReactNode;
  onChange: (group: RuleGroup) => void;
}

export function GroupEditor({ group, fields, noun, depth = 0, corner, onChange }: GroupEditorProps) {
  const setParts = (parts: Part[]) => onChange({ ...group, parts });
  const remove = (part: Part) => setParts(group.parts.filter(({ id }) => id !== part.id));
  const replace = (part: Part) => setParts(group.parts.map((other) => (other.id === part.id ? part : other)));
  const add = (label: string, make: () => Part) => (
    <Button
      size="compact-xs"
      variant="subtle"
      color="gray"
      leftSection={<IconPlus size={14} />}
      onClick={() => setParts([...group.parts, make()])}
    >
      {label}
    </Button>
  );

  return (
    <Stack gap={8} className={depth > 0 ? classes.group : undefined}>
      <Group gap={6} wrap="nowrap">
        <Text c="dimmed">Match</Text>
        <Select
          size="xs"
          w={84}
          aria-label="How many must match"
          allowDeselect={false}
          withCheckIcon={false}
          comboboxProps={IN_PLACE}
          data={MATCHES}
          value={group.match}
          onChange={(match) => match && onChange({ ...group, match })}
        />
        <Text c="dimmed" mr="auto">
          of these
        </Text>
        {corner}
      </Group>
      {group.parts.map((part, index) => {
        const what = 'parts' in part ? 'group' : 'condition';
        return (
          <div key={part.id} role="group" aria-label={`${what} ${index + 1}`} className={classes.part}>
            {'parts' in part ? (
              <GroupEditor group={part} fields={fields} noun={noun} depth={depth + 1} onChange={replace} />
            ) : (
              <RuleRow rule={part} fields={fields} noun={noun} onChange={replace} />
            )}
            <CloseButton iconSize={15} aria-label={`Remove this ${what}`} onClick={() => remove(part)} />
          </div>
        );
      })}
      <Group gap={4}>
        {add('Add condition', () => newRule(fields[0]))}
        {depth < DEEPEST_OFFERED &&
          add('Add group', () => newGroup(group.match === 'all' ? 'any' : 'all', [newRule(fields[0])]))}
      </Group>
    </Stack>
  );
}
