// The items of a field's menu, which its line and its columns' headers share.
import { Menu } from '@mantine/core';
import {
  IconAdjustments,
  IconListDetails,
  IconPlayerPause,
  IconRefresh,
  IconSparkles,
  IconTrash,
  IconUnlink,
} from '@tabler/icons-react';

import { useCan } from '../../api/session';
import { confirm } from '../../ui/confirm';
import { MenuLink } from '../../ui/links';
import { notify, notifyError } from '../../ui/notify';
import type { Field } from '../catalog';
import { detach, type FieldPath, useSteer } from './fields';
import { offerRerun } from './RerunOffer';

const ENDINGS = {
  Detach: {
    body: 'The agent stops filling it. Its columns and their values stay, and you can attach it again.',
    done: 'is detached. Its values stay.',
  },
  Remove: {
    body: 'Every value that it wrote is deleted, with the columns that it added. This cannot be undone.',
    done: 'is removed.',
  },
};

async function end(path: FieldPath, action: keyof typeof ENDINGS) {
  const { body, done } = ENDINGS[action];
  const discard = action === 'Remove';
  if (!(await confirm({ title: `${action} ${path.field}?`, body, action, danger: discard }))) return;
  await detach(path, { discard }).then(() => notify(`${path.field} ${done}`), notifyError);
}

export function FieldActions({ catalog, field: { name, spec, state } }: { catalog: string; field: Field }) {
  const canWrite = useCan('catalogs:write');
  const path = { name: catalog, field: name };
  const steer = useSteer(path);
  const attached = state !== 'detached';
  const item = (label: string, Icon: typeof IconTrash, act: () => unknown, color?: string) => (
    <Menu.Item leftSection={<Icon size={16} />} color={color} onClick={() => act()}>
      {label}
    </Menu.Item>
  );

  return (
    <>
      {canWrite && attached && (
        <>
          <MenuLink
            to="/catalogs/$name/fields/$field"
            params={path}
            leftSection={<IconAdjustments size={16} />}
          >
            Change the field
          </MenuLink>
          {item('Rerun every cell', IconRefresh, () => offerRerun(catalog, name, { cells: 'all' }))}
          {state === 'idle' && item('Pause filling new rows', IconPlayerPause, () => steer.mutate('pause'))}
        </>
      )}
      <MenuLink to="/agents/$name" params={{ name: spec.agent }} leftSection={<IconSparkles size={16} />}>
        Open the agent
      </MenuLink>
      <MenuLink
        to="/logs"
        search={{ agent: spec.agent, source: `catalog:${catalog}` }}
        leftSection={<IconListDetails size={16} />}
      >
        See its runs
      </MenuLink>
      {canWrite && (
        <>
          <Menu.Divider />
          {attached && item('Detach, and keep the values', IconUnlink, () => end(path, 'Detach'))}
          {item('Remove, with its values', IconTrash, () => end(path, 'Remove'), 'red')}
        </>
      )}
    </>
  );
}
