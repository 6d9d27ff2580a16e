// Tries a provider as it is saved, and offers a model that works to the agents on `auto`.
import { Alert, Autocomplete, Button, Group, Stack, Text } from '@mantine/core';
import { IconCircleCheck, IconCircleX } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useEffect, useState } from 'react';

import { api, type Schemas, unwrap } from '../../api/client';
import { useModels, useProviderModels } from '../../api/models';
import { useSaveDefinition } from '../../definitions/hooks';
import { confirm } from '../../ui/confirm';
import { notify, notifyError } from '../../ui/notify';
import { Section } from '../../ui/Page';
import { ErrorAlert } from '../../ui/states';
import type { Form } from '../edits';
import classes from '../settings.module.css';
import { SINGLE_NAME, useSingle } from '../single';
import { TYPES } from './types';

function Diagnosis({ ok, findings }: Schemas['Diagnosis']) {
  return (
    <Alert color={ok ? 'green' : 'red'} title={ok ? 'It works' : 'It does not work yet'}>
      <Stack gap={4}>
        {findings.map((finding, index) => {
          const Icon = finding.ok ? IconCircleCheck : IconCircleX;
          return (
            <Group key={index} gap={6} wrap="nowrap" align="flex-start">
              <Icon
                size={16}
                role="img"
                aria-label={finding.ok ? 'Passed' : 'Failed'}
                style={{ flex: 'none', marginTop: 2 }}
              />
              <Text className={classes.wrap}>{finding.message}</Text>
            </Group>
          );
        })}
      </Stack>
    </Alert>
  );
}

function MakeAutomatic({ model }: { model: string }) {
  const workspace = useSingle('workspace').data;
  const models = useModels().data;
  const save = useSaveDefinition('workspace');
  if (workspace === undefined || !models || models.auto === model) return null;

  const make = async () => {
    const question = `Every agent whose model is Automatic will send its input to ${model}, from its next run.`;
    if (!(await confirm({ title: 'Change the automatic model?', body: question, action: 'Change' }))) return;
    const body = { ...workspace?.published_body, auto: model };
    await save
      .mutateAsync({ name: SINGLE_NAME, body, after: workspace?.latest ?? 0, publish: true })
      .then(() => notify(`Automatic is now ${model}.`), notifyError);
  };
  return (
    <Group justify="space-between" gap={8}>
      <Text c="dimmed">
        Agents on Automatic now use {models.auto_is_built_in ? 'the built-in model' : models.auto}.
      </Text>
      <Button size="xs" variant="default" loading={save.isPending} onClick={() => void make()}>
        Make this the automatic model
      </Button>
    </Group>
  );
}

export function ProviderTest({ name, body, saved, readOnly, dirty }: Form<'provider'> & { dirty: boolean }) {
  const [model, setModel] = useState('');
  const [choosing, setChoosing] = useState(false);
  const listed = useProviderModels(name, choosing);
  const onBuiltIn = useModels().data?.auto_is_built_in;
  const test = useMutation({
    meta: { inlineError: true },
    mutationFn: (tried: string) =>
      unwrap(
        api.POST('/providers/{name}/test', { params: { path: { name } }, body: { model: tried || null } }),
      ),
  });
  // A finding is about what was saved when it was made.
  const { reset } = test;
  useEffect(() => reset(), [reset, dirty, saved?.published]);
  if (readOnly || saved?.published == null) return null;

  return (
    <Section title="Test" description="Asks a fixed question, with none of your data. It costs a few tokens.">
      <Group gap={8} align="flex-end">
        <Autocomplete
          flex="1 1 200px"
          label={`${TYPES[body.type].model} to try`}
          placeholder="Those that your agents use"
          data={[...new Set(listed.data?.items)]}
          value={model}
          onFocus={() => setChoosing(true)}
          onChange={(typed) => setModel(typed.trim())}
        />
        <Button disabled={dirty} loading={test.isPending} onClick={() => test.mutate(model)}>
          {dirty ? 'Save to test' : 'Test connection'}
        </Button>
      </Group>
      <ErrorAlert error={test.error} />
      {test.data && <Diagnosis {...test.data} />}
      {test.data?.ok && test.variables ? (
        <MakeAutomatic model={`${name}/${test.variables}`} />
      ) : (
        onBuiltIn && (
          <Text c="dimmed">
            Agents on Automatic still use the built-in model. Pick one of this provider’s and test it, and you
            can switch them to it.
          </Text>
        )
      )}
    </Section>
  );
}
