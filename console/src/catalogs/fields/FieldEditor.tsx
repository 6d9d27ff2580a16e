// A field's form, with a trial under it and its estimate beside it.
import { Button, Group, Loader, Stack, Switch, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useNavigate } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';

import { same } from '../../definitions/bodies';
import { SmallModelNote } from '../../agents/editor/SmallModelNote';
import { ApiError } from '../../api/client';
import { refresh } from '../../api/live';
import { useDefinition } from '../../definitions/hooks';
import { useFilterCheck } from '../../filters/check';
import { plural } from '../../ui/format';
import { ButtonLink, TextLink } from '../../ui/links';
import { Section } from '../../ui/Page';
import { ErrorAlert } from '../../ui/states';
import { useUnsavedGuard } from '../../ui/unsaved';
import type { Catalog, Field } from '../catalog';
import classes from '../catalogs.module.css';
import { type Draft, firstDraft, whatIsLacking, withinField } from './draft';
import { EstimateView, rowsToFill } from './EstimateView';
import { type Estimate, type Offer, useEstimate, useSaveField } from './fields';
import { Inputs } from './Inputs';
import { Outputs } from './Outputs';
import { Trial } from './Trial';
import { WhichRows } from './WhichRows';

/** With more, the new column would be far from those that it is filled from, so the others are hidden. */
const WIDE_CATALOG_COLUMNS = 8;

function AgentSection({ agent, picker }: { agent: string; picker: ReactNode }) {
  const body = useDefinition('agent', agent).data?.published_body;
  const open = (
    <TextLink to="/agents/$name" params={{ name: agent }} size="xs">
      Open the agent
    </TextLink>
  );
  return (
    <Section title="Agent" description={body?.description} actions={open}>
      {picker}
      {body && <SmallModelNote body={body} />}
    </Section>
  );
}

function saveLabel(saved: Field | undefined, estimate: Estimate | undefined): string {
  const verb = !saved ? 'Add field' : saved.state === 'detached' ? 'Attach' : 'Save';
  const rows = estimate ? rowsToFill(estimate) : 0;
  return rows > 0 ? `${verb} and fill ${estimate?.sampled ? 'about ' : ''}${plural(rows, 'row')}` : verb;
}

interface FieldEditorProps {
  catalog: Catalog;
  name: string;
  agent: string;
  saved: Field | undefined;
  offer: Offer;
  /** Chooses another agent. */
  picker: ReactNode;
}

export function FieldEditor({ catalog, name, agent, saved, offer, picker }: FieldEditorProps) {
  const navigate = useNavigate();
  const path = { name: catalog.name, field: name };
  const [first] = useState(() => firstDraft(agent, offer, saved?.spec));
  const [draft, setDraft] = useState(first);
  // Saving adds the field's columns, which the form must not take for ones that were there.
  const [before] = useState(catalog);
  useUnsavedGuard(!same(draft, first));

  const [settled] = useDebouncedValue(draft, 300);
  const filter = useFilterCheck(draft.where ?? undefined);
  const lacking =
    whatIsLacking(draft, offer) ?? (filter?.problem ? 'Finish the filter, or remove it.' : undefined);
  const sound = !lacking && filter !== undefined;
  const estimate = useEstimate(path, settled, sound && settled === draft);
  const priced = sound && settled === draft && estimate.isSuccess && !estimate.isPlaceholderData;

  const save = useSaveField(path);
  const open = async ({ columns }: Field) => {
    await refresh('catalogs');
    const search = {
      column: columns.at(-1),
      only: before.columns.length > WIDE_CATALOG_COLUMNS ? name : undefined,
    };
    await navigate({ to: '/catalogs/$name', params: { name: catalog.name }, search, ignoreBlocker: true });
  };

  const error = lacking ? null : withinField(save.error ?? estimate.error, name);
  const form = {
    catalog: before,
    offer,
    draft,
    saved,
    problems: error instanceof ApiError ? error.problems : [],
    onChange(changes: Partial<Draft>) {
      save.reset();
      setDraft((now) => ({ ...now, ...changes }));
    },
  };

  return (
    <div className={classes.split}>
      <Stack gap="md">
        <AgentSection agent={agent} picker={picker} />
        <Inputs {...form} />
        <Outputs {...form} />
        <WhichRows {...form}>
          <Switch
            label="Recalculate when inputs change"
            description="Only the cells whose inputs changed are rerun. When this is off, they are marked outdated."
            checked={draft.recalculate ?? false}
            onChange={(event) => form.onChange({ recalculate: event.currentTarget.checked })}
          />
        </WhichRows>
        <Trial path={path} draft={draft} ready={sound && !error} />
      </Stack>
      <div className={classes.aside}>
        <Section
          title="Estimate"
          actions={!lacking && !priced && !error && <Loader size={14} role="status" aria-label="Loading" />}
        >
          {lacking ? (
            <Text c="dimmed">{lacking}</Text>
          ) : (
            estimate.data && <EstimateView estimate={estimate.data} />
          )}
          <ErrorAlert error={error} />
          <Group gap={8}>
            <Button
              flex="1 1 auto"
              disabled={!priced}
              loading={save.isPending || save.isSuccess}
              onClick={() => save.mutate(draft, { onSuccess: (field) => void open(field) })}
            >
              {saveLabel(saved, lacking ? undefined : estimate.data)}
            </Button>
            <ButtonLink to="/catalogs/$name" params={{ name: catalog.name }} variant="default">
              Cancel
            </ButtonLink>
          </Group>
          <Text size="xs" c="dimmed">
            You can pause or stop it at any time. Rows that are added later are filled by themselves.
          </Text>
        </Section>
      </div>
    </div>
  );
}
