// Adds a person, or edits their attributes.
import {
  Autocomplete,
  Button,
  CloseButton,
  Group,
  Modal,
  Select,
  SimpleGrid,
  Stack,
  Text,
  TextInput,
} from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import { type SyntheticEvent, useState } from 'react';

import { api, unwrap } from '../../api/client';
import { formatValue } from '../../ui/format';
import { ErrorAlert } from '../../ui/states';
import { changed, type Profile, useProfileFields } from '../queries';
import { isStandard, STANDARD, TIME_ZONES } from '../wording';
import { type Attribute, changesOf, customOf, TYPES } from './attributes';

const EXAMPLES: Record<string, string> = {
  phone: '+14155550123',
  country: 'US',
  language: 'en',
  dob: '1990-01-31',
};

function Custom({ rows, onChange }: { rows: Attribute[]; onChange: (rows: Attribute[]) => void }) {
  const names = useProfileFields().data?.attributes.map(({ name }) => name) ?? [];
  return (
    <Stack gap={6}>
      <Text fw={500}>Custom attributes</Text>
      {rows.map((row, index) => {
        const edit = (parts: Partial<Attribute>) => onChange(rows.with(index, { ...row, ...parts }));
        return (
          <Group key={index} role="group" aria-label={`Attribute ${index + 1}`} gap={6} wrap="nowrap">
            <Autocomplete
              flex={2}
              aria-label="Name"
              placeholder="Name"
              data={names}
              limit={20}
              value={row.name}
              onChange={(name) => edit({ name })}
            />
            <Select
              w={128}
              aria-label="Type"
              data={TYPES}
              allowDeselect={false}
              value={row.type}
              onChange={(type) => type && edit({ type })}
            />
            <TextInput
              flex={3}
              aria-label="Value"
              placeholder="Value"
              value={row.text}
              onChange={(event) => edit({ text: event.currentTarget.value })}
            />
            <CloseButton
              aria-label="Remove this attribute"
              onClick={() => onChange(rows.toSpliced(index, 1))}
            />
          </Group>
        );
      })}
      <Button
        size="compact-xs"
        variant="subtle"
        color="gray"
        w="fit-content"
        leftSection={<IconPlus size={14} />}
        onClick={() => onChange([...rows, { name: '', type: 'Text', text: '' }])}
      >
        Add attribute
      </Button>
    </Stack>
  );
}

function formOf(attributes: Record<string, unknown> = {}): Attribute[] {
  const standard = Object.keys(STANDARD).map((name) => ({
    name,
    type: 'Text' as const,
    text: formatValue(attributes[name]),
  }));
  return [...standard, ...customOf(attributes)];
}

const STANDARD_COUNT = Object.keys(STANDARD).length;

export function ProfileDialog({ profile, onClose }: { profile?: Profile; onClose: () => void }) {
  const navigate = useNavigate();
  const [before] = useState(() => formOf(profile?.attributes));
  const [rows, setRows] = useState(before);
  const [externalId, setExternalId] = useState('');
  const standard = rows.slice(0, STANDARD_COUNT);

  const save = useMutation({
    meta: { inlineError: true },
    async mutationFn() {
      const attributes = changesOf(before, rows);
      if (profile) {
        await changed(
          unwrap(api.PATCH('/profiles/{id}', { params: { path: { id: profile.id } }, body: { attributes } })),
        );
        return onClose();
      }
      const body = { external_id: externalId.trim(), attributes };
      const { id } = await changed(unwrap(api.POST('/profiles', { body })));
      await navigate({ to: '/people/$id', params: { id }, replace: true });
    },
  });
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    save.mutate();
  };
  const field = (row: Attribute, index: number) => {
    const props = { label: isStandard(row.name) && STANDARD[row.name], value: row.text };
    const type = (text: string) => setRows(rows.with(index, { ...row, text }));
    return row.name === 'time_zone' ? (
      <Autocomplete
        key={row.name}
        {...props}
        placeholder="The workspace’s"
        data={TIME_ZONES}
        limit={50}
        onChange={type}
      />
    ) : (
      <TextInput
        key={row.name}
        {...props}
        placeholder={EXAMPLES[row.name]}
        autoComplete="off"
        onChange={(event) => type(event.currentTarget.value)}
      />
    );
  };
  const isPristine = rows === before && externalId === '';

  return (
    <Modal
      opened
      size={620}
      title={profile ? `Edit ${profile.label}` : 'Add a person'}
      closeOnClickOutside={isPristine}
      closeOnEscape={isPristine}
      onClose={onClose}
    >
      <Stack component="form" onSubmit={submit}>
        {!profile && (
          <TextInput
            label="External id"
            description="What your own systems call them. It cannot be changed later."
            required
            withAsterisk={false}
            data-autofocus
            value={externalId}
            onChange={(event) => setExternalId(event.currentTarget.value)}
          />
        )}
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm" verticalSpacing={8}>
          {standard.map(field)}
        </SimpleGrid>
        <Custom rows={rows.slice(STANDARD_COUNT)} onChange={(custom) => setRows([...standard, ...custom])} />
        <ErrorAlert error={save.error} />
        <Group justify="flex-end" gap={8}>
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" loading={save.isPending}>
            Save
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
