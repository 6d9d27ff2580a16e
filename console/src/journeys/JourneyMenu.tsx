// Where a journey stands, and what can be done to it as a whole.
import { ActionIcon, Badge, Button, Group, Menu } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import {
  IconArchive,
  IconArchiveOff,
  IconCopy,
  IconDots,
  IconListDetails,
  IconPlayerPause,
  IconPlayerPlay,
  IconSend,
} from '@tabler/icons-react';

import type { Schemas } from '../api/client';
import { queryClient } from '../api/queries';
import { useCan } from '../api/session';
import { DuplicateDialog } from '../definitions/DuplicateDialog';
import { definitionQuery, useSaveDefinition, useSetState } from '../definitions/hooks';
import { confirm } from '../ui/confirm';
import { MenuLink } from '../ui/links';
import { notify, notifyError } from '../ui/notify';
import { StateBadge } from '../ui/StateBadge';
import { type JourneyBody, type Status, statusOf } from './journey';

interface Standing {
  name: string;
  status: Status;
}

const QUESTIONS = {
  paused: {
    action: 'Pause',
    body: 'Nobody enters, and nothing more is sent. Those in it stay where they are, and carry on when you resume.',
  },
  archived: {
    action: 'Archive',
    body: 'It stops for everyone in it, and leaves the list. Its versions and results stay.',
    danger: true,
  },
};

/** Publishes the published version with another `state`. A newer draft stays the draft. */
function useRepublish(name: string) {
  const save = useSaveDefinition('journey');
  return async (state: JourneyBody['state']) => {
    const { body, published_body, published, latest } = await queryClient.fetchQuery(
      definitionQuery('journey', name),
    );
    const saved = await save.mutateAsync({
      name,
      body: { ...(published_body ?? body), state },
      after: latest,
      publish: true,
    });
    if (published_body && published !== latest)
      await save.mutateAsync({ name, body: { ...body, state }, after: saved.latest });
  };
}

function useBecome(name: string) {
  const setState = useSetState('journey');
  const republish = useRepublish(name);
  return async (state: Schemas['DefinitionState']) => {
    const question = state === 'active' ? undefined : QUESTIONS[state];
    if (question && !(await confirm({ title: `${question.action} ${name}?`, ...question }))) return;
    const done = () => notify(`${name} is ${state === 'active' ? 'live again' : state}.`);
    const changed = await setState.mutateAsync({ name, state }).catch(() => undefined);
    // A document can say `paused` too.
    if (changed && state === 'active' && statusOf(changed) === 'paused')
      await republish('live').then(done, notifyError);
    else if (changed) done();
  };
}

export function JourneyStatus({ status, hasDraft }: { status: Status; hasDraft: boolean }) {
  return (
    <Group gap={6}>
      <StateBadge state={status} />
      {hasDraft && (status === 'live' || status === 'paused') && <Badge>Newer draft</Badge>}
    </Group>
  );
}

export function PauseButton({ name, status }: Standing) {
  const become = useBecome(name);
  const paused = status === 'paused';
  if (!useCan('definitions:write') || (!paused && status !== 'live')) return null;
  return (
    <Button
      variant="default"
      leftSection={paused ? <IconPlayerPlay size={16} /> : <IconPlayerPause size={16} />}
      onClick={() => void become(paused ? 'active' : 'paused')}
    >
      {paused ? 'Resume' : 'Pause'}
    </Button>
  );
}

export function JourneyMenu({ name, status }: Standing) {
  const canWrite = useCan('definitions:write');
  const become = useBecome(name);
  const republish = useRepublish(name);
  const [duplicating, duplicate] = useDisclosure();

  // It comes back as a draft, so that nothing is sent before someone has seen the launch's figures.
  const bringBack = () => republish('draft').then(() => notify(`${name} is back, as a draft.`));
  const item = (label: string, Icon: typeof IconCopy, act: () => unknown) => (
    <Menu.Item leftSection={<Icon size={16} />} onClick={() => act()}>
      {label}
    </Menu.Item>
  );

  return (
    <>
      <Menu width={200}>
        <Menu.Target>
          <ActionIcon aria-label={`Actions for ${name}`}>
            <IconDots size={16} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <MenuLink to="/deliveries" search={{ journey: name }} leftSection={<IconSend size={16} />}>
            See its deliveries
          </MenuLink>
          <MenuLink
            to="/logs"
            search={{ source: `journey:${name}` }}
            leftSection={<IconListDetails size={16} />}
          >
            See its agents' runs
          </MenuLink>
          {canWrite && (
            <>
              <Menu.Divider />
              {status === 'live' && item('Pause', IconPlayerPause, () => become('paused'))}
              {status === 'paused' && item('Resume', IconPlayerPlay, () => become('active'))}
              {item('Duplicate', IconCopy, duplicate.open)}
              {status === 'archived'
                ? item('Bring back as a draft', IconArchiveOff, () => bringBack().catch(notifyError))
                : item('Archive', IconArchive, () => become('archived'))}
            </>
          )}
        </Menu.Dropdown>
      </Menu>
      {duplicating && <DuplicateDialog kind="journey" name={name} onClose={duplicate.close} />}
    </>
  );
}
