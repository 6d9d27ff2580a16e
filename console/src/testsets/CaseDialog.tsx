// Adds, changes or removes one case. A typed one is part of the set's document, and a stored one a row beside it.
import { Button, Group, Modal, Stack } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { type SyntheticEvent, useState } from 'react';

import { unlessEmpty } from '../agents/agent';
import { problemsWithin } from '../agents/form/AnswerInput';
import formClasses from '../agents/form/form.module.css';
import { api, ApiError, unwrap } from '../api/client';
import { same } from '../definitions/bodies';
import { type Definition, useSaveDefinition } from '../definitions/hooks';
import { unplaced } from '../settings/edits';
import { confirm } from '../ui/confirm';
import { ErrorAlert } from '../ui/states';
import { useUnsavedGuard } from '../ui/unsaved';
import { CaseFields } from './CaseFields';
import { reread, useAgentBody } from './queries';
import { type Case, isSimulation } from './wording';

export interface Row {
  case: Case;
  /** Of a stored case. */
  id?: string;
  /** The run that it was saved from. */
  run?: string | null;
  /** Of a typed case, in the document. A new one has neither this nor an id. */
  place?: number;
}

const PLACED = [
  'name',
  'language',
  'input',
  'expected',
  'scenario',
  'message',
  'user',
  'max_turns',
  'rubric',
];

interface CaseDialogProps {
  set: Definition<'test_set'>;
  row: Row;
  readOnly: boolean;
  onClose: () => void;
}

export function CaseDialog({ set, row, readOnly, onClose }: CaseDialogProps) {
  const { name, body, latest } = set;
  const { id } = row;
  const agent = useAgentBody(body.agent);
  const [value, setValue] = useState(row.case);
  const saveSet = useSaveDefinition('test_set');
  const typed = body.cases ?? [];
  // A colleague may have moved it meanwhile. If they changed or removed it, this one is added beside theirs.
  const found = same(typed[row.place ?? -1], row.case)
    ? row.place
    : typed.findIndex((one) => same(one, row.case));
  const place = row.place === undefined || found === undefined || found < 0 ? typed.length : found;
  const isNew = id === undefined && row.place === undefined;
  const noun = isSimulation(value) ? 'simulation' : 'case';
  const dirty = !same(value, row.case);
  useUnsavedGuard(dirty);

  /** Without a case, removes it. */
  async function write(changed?: Case) {
    if (id === undefined) {
      const cases = unlessEmpty(typed.toSpliced(place, 1, ...(changed ? [changed] : [])));
      await saveSet.mutateAsync({ name, body: { ...body, cases }, after: latest, publish: true });
    } else {
      const path = '/test-sets/{name}/cases/{id}';
      const params = { path: { name, id } };
      await (changed
        ? unwrap(api.PUT(path, { params, body: changed }))
        : unwrap(api.DELETE(path, { params })));
    }
    await reread();
  }
  const save = useMutation({ meta: { inlineError: true }, mutationFn: write, onSuccess: onClose });
  const all = save.error instanceof ApiError ? save.error.problems : [];
  const problems = id === undefined ? problemsWithin(all, 'cases', String(place)) : all;

  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    save.mutate({ ...value, rubric: unlessEmpty(value.rubric?.filter((text) => text.trim())) });
  };
  const ask = (action: string, told: string) =>
    confirm({ title: `${action} this ${noun}?`, body: told, action, danger: true });
  const remove = async () =>
    (await ask('Remove', 'Past tests keep their results.')) && save.mutate(undefined);
  const close = async () => (!dirty || (await ask('Discard', 'Your changes are not saved.'))) && onClose();

  return (
    <Modal
      opened
      size={720}
      title={`${isNew ? 'Add a' : readOnly ? 'A' : 'Edit the'} ${noun}`}
      closeOnEscape={!dirty}
      onClose={() => void close()}
    >
      <Stack component="form" onSubmit={submit}>
        <fieldset disabled={readOnly} className={formClasses.fieldset}>
          <CaseFields
            agent={agent}
            value={value}
            change={(parts) => setValue((now) => ({ ...now, ...parts }))}
            problems={problems}
          />
        </fieldset>
        <ErrorAlert
          error={
            problems.length < all.length ? save.error : unplaced({ error: save.error, problems }, PLACED)
          }
        />
        {!readOnly && (
          <Group justify="flex-end" gap={8}>
            {!isNew && (
              <Button variant="subtle" color="red" mr="auto" onClick={() => void remove()}>
                Remove
              </Button>
            )}
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" loading={save.isPending}>
              Save {noun}
            </Button>
          </Group>
        )}
      </Stack>
    </Modal>
  );
}
