// Keeps a real run as a case, with the answer that it should have given.
import { Button, Group, Modal, Select, Stack, Text } from '@mantine/core';
import { IconChecklist } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { type SyntheticEvent, useState } from 'react';

import { unlessEmpty } from '../agents/agent';
import { fieldsOf, writesText } from '../agents/shape';
import { api, unwrap } from '../api/client';
import { useCan } from '../api/session';
import { useDefinitions, useSaveDefinition } from '../definitions/hooks';
import { freeName } from '../definitions/names';
import { hasEnded, type Run } from '../logs/outcomes';
import { notify } from '../ui/notify';
import { ErrorAlert, Loaded } from '../ui/states';
import { isRecord, ValueView } from '../ui/values';
import { Expected } from './CaseFields';
import { Statements } from './fields';
import { reread, useAgentBody, useTestSets } from './queries';
import type { Case } from './wording';

/** A model words things differently each time, so only what it chose or counted is expected again. */
function firstCase({ state, output }: Run, schema: unknown): Case {
  const fields = Object.entries(fieldsOf(schema) ?? {}).filter(([, field]) => !writesText(field));
  const chosen = isRecord(output)
    ? Object.fromEntries(fields.map(([name]) => [name, output[name]]))
    : undefined;
  const expected = state !== 'succeeded' ? undefined : writesText(schema) ? unlessEmpty(chosen) : output;
  return expected === undefined ? { rubric: [''] } : { expected };
}

function SaveForm({ run, sets, onClose }: { run: Run; sets: string[]; onClose: () => void }) {
  const agent = useAgentBody(run.agent);
  const taken = useDefinitions('test_set', { archived: true }).data?.map(({ name }) => name) ?? [];
  const fresh = freeName(`${run.agent}-tests`, taken);
  const [picked, setPicked] = useState<string | null>(null);
  const [value = firstCase(run, agent?.output), setValue] = useState<Case>();
  const rubric = value.rubric?.filter((text) => text.trim());
  const create = useSaveDefinition('test_set');
  const name = picked ?? sets[0] ?? fresh;
  const change = (parts: Case) => setValue({ ...value, ...parts });

  const save = useMutation({
    meta: { inlineError: true },
    async mutationFn() {
      if (!sets.includes(name))
        await create.mutateAsync({ name, body: { agent: run.agent }, after: 0, publish: true });
      const given = { ...value, rubric };
      await unwrap(
        api.POST('/test-sets/{name}/cases', {
          params: { path: { name } },
          body: { run: run.id, case: given },
        }),
      );
      notify(`Saved as a case in ${name}.`);
    },
    onSuccess: onClose,
    onSettled: reread,
  });
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    setPicked(name);
    save.mutate();
  };

  return (
    <Stack component="form" onSubmit={submit}>
      <Select
        label="Test set"
        allowDeselect={false}
        data={[...sets.filter((set) => set !== fresh), { value: fresh, label: `A new set, ${fresh}` }]}
        value={name}
        onChange={setPicked}
      />
      <Stack gap={4}>
        <Text size="xs" c="dimmed">
          Given
        </Text>
        <ValueView label="The input" value={run.input} maxHeight={160} />
      </Stack>
      {agent && <Expected agent={agent} value={value} change={change} problems={[]} />}
      <Statements
        label="Rubric"
        noun="statement"
        placeholder="It apologises once, and no more."
        value={value.rubric}
        onChange={(rubric) => change({ rubric })}
      />
      <ErrorAlert error={save.error} />
      <Group justify="flex-end" gap={8}>
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
        <Button
          type="submit"
          disabled={value.expected === undefined && !rubric?.length}
          loading={save.isPending}
        >
          Save case
        </Button>
      </Group>
    </Stack>
  );
}

function SaveDialog({ run, onClose }: { run: Run; onClose: () => void }) {
  return (
    <Modal opened size="lg" title={`Save run ${run.id} as a case`} onClose={onClose}>
      <Loaded query={useTestSets(run.agent)}>
        {(sets) => <SaveForm run={run} sets={sets.map(({ name }) => name)} onClose={onClose} />}
      </Loaded>
    </Modal>
  );
}

export function SaveRun({ run }: { run: Run }) {
  const [open, setOpen] = useState(false);
  // Errand's own agents, which translate and judge, have no definition to test.
  const isDefined = useDefinitions('agent').data?.some(({ name }) => name === run.agent);
  if (!useCan('definitions:write') || !isDefined || !hasEnded(run) || run.payload_dropped) return null;
  return (
    <>
      <Button variant="default" leftSection={<IconChecklist size={16} />} onClick={() => setOpen(true)}>
        Save as a test case
      </Button>
      {open && <SaveDialog run={run} onClose={() => setOpen(false)} />}
    </>
  );
}
