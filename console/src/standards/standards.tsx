// The list of standards, and the page of one.
import { Checkbox, MultiSelect, Stack, Switch, TextInput } from '@mantine/core';
import { IconShieldCheck } from '@tabler/icons-react';
import type { ReactNode } from 'react';

import { unlessEmpty } from '../agents/agent';
import { useDefinition, useDefinitions } from '../definitions/hooks';
import { errorAt } from '../definitions/problems';
import { ModelPicker } from '../editors/ModelPicker';
import type { Collection } from '../settings/collection';
import { CollectionList, DESCRIPTION } from '../settings/CollectionList';
import type { Form } from '../settings/edits';
import { ItemPage } from '../settings/ItemPage';
import { plural } from '../ui/format';
import { Section } from '../ui/Page';
import { StateBadge } from '../ui/StateBadge';
import { Loaded, Loading } from '../ui/states';
import { Evaluations } from './Evaluations';
import { Preview } from './Preview';
import { useCatalogue } from './queries';
import { Rulesets } from './Rulesets';

type StandardForm = Form<'standard'>;

function Description({ body, change }: StandardForm) {
  return (
    <TextInput
      label="Description"
      value={body.description ?? ''}
      onChange={(event) => change({ description: unlessEmpty(event.currentTarget.value) })}
    />
  );
}

function NewFields({ nameField, ...form }: StandardForm & { nameField: ReactNode }) {
  const ready = useCatalogue().data?.rulesets ?? [];
  const rulesets = form.body.rulesets ?? [];
  const uses: string[] = rulesets.flatMap(({ use }) => use ?? []);
  const own = rulesets.find(({ use }) => !use)?.rules?.[0]?.rule ?? '';
  const set = (picked: string[], rule: string) =>
    form.change({
      rulesets: [
        ...(rule ? [{ name: 'Our own rules', scope: 'message_step' as const, rules: [{ rule }] }] : []),
        ...ready.filter(({ id }) => picked.includes(id)).map(({ id }) => ({ use: id })),
      ],
    });
  return (
    <>
      {nameField}
      <Description {...form} />
      <TextInput
        label="A first rule for every message, in your own words"
        placeholder="Optional, such as: Never promise a delivery date."
        value={own}
        onChange={(event) => set(uses, event.currentTarget.value)}
      />
      <Checkbox.Group
        label="Ready-made rulesets"
        description="You can adjust each of their checks next."
        value={uses}
        error={errorAt(form.problems, 'rulesets')}
        onChange={(picked) => set(picked, own)}
      >
        <Stack gap={8} my={8}>
          {ready.map(({ id, title, description }) => (
            <Checkbox key={id} value={id} label={title} description={description} />
          ))}
        </Stack>
      </Checkbox.Group>
    </>
  );
}

function Fields(form: StandardForm) {
  const { body, change, problems, readOnly } = form;
  const chosen = body.journeys ?? [];
  const journeys = useDefinitions('journey').data?.map(({ name }) => name) ?? [];
  return (
    <Stack>
      <Section title="Where it applies">
        <Description {...form} />
        <MultiSelect
          label="Journeys and campaigns"
          placeholder={chosen.length === 0 ? 'All of them' : undefined}
          searchable
          hidePickedOptions
          readOnly={readOnly}
          data={[...new Set([...journeys, ...chosen])]}
          value={chosen}
          error={errorAt(problems, 'journeys')}
          onChange={(names) => change({ journeys: unlessEmpty(names) })}
        />
        <Switch
          mt={4}
          label="Required"
          description="A failure blocks the launch, here and through the API, until it is fixed or waived."
          checked={body.required ?? false}
          onChange={(event) => change({ required: event.currentTarget.checked })}
        />
      </Section>
      <Loaded query={useCatalogue()}>{(catalogue) => <Rulesets {...form} catalogue={catalogue} />}</Loaded>
      <Section title="Judging">
        <ModelPicker
          label="Model"
          description="It judges the rules in your own words, and reads messages as real people would get them. Exact checks need no model."
          value={body.model ?? 'auto'}
          error={errorAt(problems, 'model')}
          onChange={(model) => change({ model })}
        />
      </Section>
    </Stack>
  );
}

function Reach({ name }: { name: string }) {
  const body = useDefinition('standard', name).data?.body;
  if (!body) return '–';
  return body.journeys?.length ? plural(body.journeys.length, 'journey') : 'Every journey';
}

function Force({ name }: { name: string }) {
  const body = useDefinition('standard', name).data?.body;
  if (!body) return '–';
  return body.required ? <StateBadge state="required" color="accent" /> : <StateBadge state="advisory" />;
}

const STANDARDS: Collection<'standard'> = {
  kind: 'standard',
  noun: 'standard',
  users: 'Journeys',
  path: '/standards',
  icon: IconShieldCheck,
  description: 'Your team’s rules, which every campaign and journey is checked against before it launches.',
  lesson:
    'Pick ready-made checks, and write rules in your own words, such as “Never promise a delivery date”. Make the standard required, and nothing launches until it is met.',
  blank: { rulesets: [] },
  exampleName: 'launch-checklist',
  fields: ['description', 'journeys', 'rulesets', 'model'],
  columns: [
    DESCRIPTION,
    { header: 'Applies to', from: 'xs', width: 130, cell: ({ name }) => <Reach name={name} /> },
    { header: 'At launch', width: 120, cell: ({ name }) => <Force name={name} /> },
  ],
  NewFields,
  Fields,
  Aside: Preview,
  tabs: [
    { value: 'edit', label: 'Rules' },
    { value: 'evaluations', label: 'Evaluations', Panel: ({ name }) => <Evaluations standard={name} /> },
  ],
};

export function Standards() {
  const catalogue = useCatalogue();
  const rulesets = catalogue.data?.rulesets.map(({ id }) => ({ use: id })) ?? [];
  // A new one starts with every ruleset, so its form must not open before they are known.
  return catalogue.isPending ? <Loading /> : <CollectionList of={{ ...STANDARDS, blank: { rulesets } }} />;
}

export const Standard = () => <ItemPage of={STANDARDS} />;
