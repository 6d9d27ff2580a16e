import { Alert, Button, Group, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { IconGitMerge } from '@tabler/icons-react';

import { changedKeys, same } from './bodies';
import { Diff } from './Diff';
import type { Definition, Kind } from './hooks';
import type { Draft } from './useDraft';

interface ConflictProps<K extends Kind> {
  definition: Definition<K>;
  draft: Draft<K>;
  /** What the form calls those parts of the body that it does not call by their keys. */
  partNames: Record<string, string>;
}

const list = new Intl.ListFormat('en-US');

/** Someone saved while these edits were being made. Nothing is lost until the person chooses. */
export function Conflict<K extends Kind>({ definition, draft, partNames }: ConflictProps<K>) {
  const [showing, changes] = useDisclosure();
  if (!draft.conflict) return null;

  const { after, base, body, yaml } = draft.conflict;
  const theirs = changedKeys(base, definition.body);
  const mine = yaml === undefined ? changedKeys(base, body) : theirs;
  const clashes = mine.filter((part) => theirs.includes(part) && !same(body[part], definition.body[part]));

  return (
    <Alert
      color="yellow"
      icon={<IconGitMerge size={16} />}
      title={`${definition.updated_by} saved version ${definition.latest} while you were editing`}
    >
      <Stack gap={8}>
        <Text>
          Your edits are still here.{' '}
          {clashes.length === 0
            ? 'You changed different parts, so both sets of changes can be kept.'
            : `You both changed the ${list.format(clashes.map((part) => partNames[part] ?? part))}. If you combine, yours are used there, and theirs stay under Versions.`}
        </Text>
        <Group gap={8}>
          <Button size="xs" onClick={draft.keepMine}>
            Combine with my edits
          </Button>
          <Button size="xs" variant="default" aria-expanded={showing} onClick={changes.toggle}>
            {showing ? 'Hide' : 'Show'} their changes
          </Button>
          <Button size="xs" variant="default" onClick={() => void draft.discard()}>
            Discard my edits
          </Button>
        </Group>
        {showing && <Diff kind={draft.kind} name={definition.name} from={after} to={definition.latest} />}
      </Stack>
    </Alert>
  );
}
