// What can be done to a catalog as a whole.
import { ActionIcon, Menu, Stack, Textarea } from '@mantine/core';
import { modals } from '@mantine/modals';
import { IconArchive, IconDots, IconDownload, IconListDetails, IconPencil } from '@tabler/icons-react';
import { useNavigate } from '@tanstack/react-router';
import { type SyntheticEvent, useState } from 'react';

import { FormButtons } from '../access/FormButtons';
import { apiUrl } from '../api/client';
import { useCan } from '../api/session';
import { type Definition, useDefinition, useSaveDefinition, useSetState } from '../definitions/hooks';
import { confirm } from '../ui/confirm';
import { MenuLink } from '../ui/links';
import { notify } from '../ui/notify';
import { ErrorAlert, Loaded } from '../ui/states';

const FORMATS = { csv: 'CSV', xlsx: 'Excel', jsonl: 'JSON Lines' };

function DescriptionForm({ name, latest, body, published_body }: Definition<'catalog'>) {
  const inUse = published_body ?? body;
  const [text, setText] = useState(inUse.description ?? '');
  const save = useSaveDefinition('catalog');
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    const described = { ...inUse, description: text.trim() || undefined };
    save.mutate(
      { name, body: described, after: latest, publish: true },
      { onSuccess: () => modals.closeAll() },
    );
  };
  return (
    <Stack component="form" gap="md" onSubmit={submit}>
      <Textarea
        aria-label="Description"
        placeholder="What its rows are, and where they come from"
        autosize
        minRows={2}
        autoFocus
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
      />
      <ErrorAlert error={save.error} />
      <FormButtons action="Save" pending={save.isPending} />
    </Stack>
  );
}

function Description({ name }: { name: string }) {
  return <Loaded query={useDefinition('catalog', name)}>{(read) => <DescriptionForm {...read} />}</Loaded>;
}

export function CatalogMenu({ name }: { name: string }) {
  const canWrite = useCan('catalogs:write');
  const setState = useSetState('catalog');
  const navigate = useNavigate();

  const describe = () => modals.open({ title: `Describe ${name}`, children: <Description name={name} /> });
  const archive = async () => {
    const body = 'It leaves the list. Its rows stay, and you can bring it back.';
    if (!(await confirm({ title: `Archive ${name}?`, body, action: 'Archive', danger: true }))) return;
    // This page cannot be read once the catalog is archived, so it is left first.
    await navigate({ to: '/catalogs' });
    const done = () => notify(`${name} is archived.`);
    await setState.mutateAsync({ name, state: 'archived' }).then(done, () => undefined);
  };

  return (
    <Menu width={230}>
      <Menu.Target>
        <ActionIcon variant="default" size={32} aria-label={`Actions for ${name}`}>
          <IconDots size={16} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        {Object.entries(FORMATS).map(([format, label]) => (
          <Menu.Item
            key={format}
            component="a"
            download
            href={apiUrl(`/catalogs/${name}/export`, { format })}
            leftSection={<IconDownload size={16} />}
          >
            Download as {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <MenuLink
          to="/logs"
          search={{ source: `catalog:${name}` }}
          leftSection={<IconListDetails size={16} />}
        >
          See its runs
        </MenuLink>
        {canWrite && (
          <>
            <Menu.Item leftSection={<IconPencil size={16} />} onClick={describe}>
              Edit description
            </Menu.Item>
            <Menu.Item leftSection={<IconArchive size={16} />} onClick={() => void archive()}>
              Archive
            </Menu.Item>
          </>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}
