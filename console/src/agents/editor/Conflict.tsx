import { Alert, Button, Group, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { IconGitMerge } from '@tabler/icons-react';

import { Diff } from '../../definitions/Diff';
import { type Agent, changedKeys, same } from '../agent';
import { PART_NAMES } from '../form/form';
import type { Draft } from './useDraft';

const list = new Intl.ListFormat('en-US');

/** Someone saved while these edits were being made. Nothing is lost until the person chooses. */
export function Conflict({ agent, draft, onDiscard }: { agent: Agent; draft: Draft; onDiscard: () => void }) {
  const [showing, changes] = useDisclosure();
  if (!draft.conflict) return null;

  const { after, base, body, yaml } = draft.conflict;
  const theirs = changedKeys(base, agent.body);
  const mine = yaml === undefined ? changedKeys(base, body) : theirs;
  const clashes = mine.filter((part) => theirs.includes(part) && !same(body[part], agent.body[part]));

  return (
    <Alert
      color="yellow"
      icon={<IconGitMerge size={16} />}
      title={`${agent.updated_by} saved version ${agent.latest} while you were editing`}
    >
      <Stack gap={8}>
        <Text>
          Your edits are still here.{' '}
          {clashes.length === 0
            ? 'You changed different parts, so both sets of changes can be kept.'
            : `You both changed the ${list.format(clashes.map((part) => PART_NAMES[part] ?? part))}. If you combine, yours are used there, and theirs stay under Versions.`}
        </Text>
        <Group gap={8}>
          <Button size="xs" onClick={draft.keepMine}>
            Combine with my edits
          </Button>
          <Button size="xs" variant="default" aria-expanded={showing} onClick={changes.toggle}>
            {showing ? 'Hide' : 'Show'} their changes
          </Button>
          <Button size="xs" variant="default" onClick={onDiscard}>
            Discard my edits
          </Button>
        </Group>
        {showing && <Diff kind="agent" name={agent.name} from={after} to={agent.latest} />}
      </Stack>
    </Alert>
  );
}
