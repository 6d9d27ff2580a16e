// What can be done to an agent as a whole, from the list or from its page.
import { ActionIcon, Menu } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import {
  IconArchive,
  IconArchiveOff,
  IconChartBar,
  IconCopy,
  IconDots,
  IconFlask,
  IconListDetails,
  IconPlayerPause,
  IconPlayerPlay,
} from '@tabler/icons-react';

import { useCan } from '../api/session';
import { DuplicateDialog } from '../definitions/DuplicateDialog';
import { usePublish, useSetState } from '../definitions/hooks';
import { confirm } from '../ui/confirm';
import { MenuLink } from '../ui/links';
import { notify, notifyError } from '../ui/notify';
import { type Head, statusOf } from './agent';

const QUESTIONS = {
  paused: {
    action: 'Pause',
    body: 'It stops calling its model at once. Callers get its fallback, and catalog cells wait until you resume it.',
  },
  archived: {
    action: 'Archive',
    body: 'It stops running, and leaves the list. Its versions and logs stay, and you can bring it back.',
    danger: true,
  },
};

export function AgentMenu({ agent }: { agent: Head }) {
  const { name } = agent;
  const canWrite = useCan('definitions:write');
  const setState = useSetState('agent');
  const publish = usePublish('agent', name);
  const [duplicating, duplicate] = useDisclosure();
  const status = statusOf(agent);

  const become = async (state: Head['state']) => {
    const question = state === 'active' ? undefined : QUESTIONS[state];
    if (question && !(await confirm({ title: `${question.action} ${name}?`, ...question }))) return;
    // An archived row leaves the list, and takes this menu with it, before a `mutate` callback would run.
    const done = () => notify(`${name} is ${state === 'active' ? 'running again' : state}.`);
    await setState.mutateAsync({ name, state }).then(done, () => undefined);
  };
  const bringBack = () =>
    publish
      .mutateAsync(agent.published ?? agent.latest)
      .then(() => notify(`${name} is back, and live.`), notifyError);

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
          {canWrite && (
            <MenuLink to="/testing" search={{ agent: name }} leftSection={<IconFlask size={16} />}>
              Test in a chat
            </MenuLink>
          )}
          <MenuLink to="/logs" search={{ agent: name }} leftSection={<IconListDetails size={16} />}>
            See its runs
          </MenuLink>
          <MenuLink to="/usage" search={{ agent: name }} leftSection={<IconChartBar size={16} />}>
            See its usage
          </MenuLink>
          {canWrite && (
            <>
              <Menu.Divider />
              {status === 'live' && item('Pause', IconPlayerPause, () => become('paused'))}
              {status === 'paused' && item('Resume', IconPlayerPlay, () => become('active'))}
              {item('Duplicate', IconCopy, duplicate.open)}
              {status === 'archived'
                ? item('Bring back and publish', IconArchiveOff, bringBack)
                : item('Archive', IconArchive, () => become('archived'))}
            </>
          )}
        </Menu.Dropdown>
      </Menu>
      {duplicating && <DuplicateDialog kind="agent" name={name} onClose={duplicate.close} />}
    </>
  );
}
