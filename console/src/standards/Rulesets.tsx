// A standard's rules: ready-made rulesets, and a team's own.
import {
  Button,
  Group,
  Input,
  Menu,
  Select,
  Stack,
  TagsInput,
  Text,
  Textarea,
  TextInput,
} from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';

import { unlessEmpty } from '../agents/agent';
import { problemsWithin } from '../agents/form/AnswerInput';
import { AddButton, NumberField, RemoveButton } from '../agents/form/fields';
import formClasses from '../agents/form/form.module.css';
import { Folded } from '../agents/preview/Prompt';
import type { Problem, Schemas } from '../api/client';
import { errorAt } from '../definitions/problems';
import type { Form } from '../settings/edits';
import { plural } from '../ui/format';
import { Section } from '../ui/Page';
import { WithCode } from '../ui/values';
import classes from './standards.module.css';

export type Catalogue = Schemas['StandardCatalogue'];
export type Ruleset = Schemas['StandardRuleset'];
type Rule = Schemas['StandardRule'];
type Check = Catalogue['checks'][number];

const SEVERITIES: { value: NonNullable<Rule['severity']>; label: string }[] = [
  { value: 'fail', label: 'Fail' },
  { value: 'warning', label: 'Warning' },
  { value: 'off', label: 'Off' },
];

const SCOPES: { value: NonNullable<Ruleset['scope']>; label: string }[] = [
  { value: 'message_step', label: 'Each message' },
  { value: 'branch_step', label: 'Each branch' },
  { value: 'journey', label: 'A journey as a whole' },
  { value: 'campaign', label: 'A campaign as a whole' },
];

export const titleOf = ({ name, use }: Ruleset, { rulesets }: Catalogue) =>
  name || rulesets.find(({ id }) => id === use)?.title || 'Your own rules';

interface RuleProps {
  rule: Rule;
  check?: Check;
  /** Names a plain-language rule. */
  label: string;
  error?: string;
  onChange: (rule: Rule) => void;
  onRemove?: () => void;
}

function Parameter({ rule, check: { parameter, default_max }, onChange }: RuleProps & { check: Check }) {
  if (!parameter) return null;
  if (parameter === 'max') {
    return (
      <NumberField
        size="xs"
        w={140}
        aria-label="At most"
        leftSection={<Text size="xs">At most</Text>}
        leftSectionWidth={60}
        allowDecimal={false}
        placeholder={default_max?.toString()}
        value={rule.max}
        onChange={(max) => onChange({ ...rule, max })}
      />
    );
  }
  return (
    <TagsInput
      size="xs"
      aria-label={parameter === 'words' ? 'Words' : 'Sites'}
      placeholder={`Type ${parameter === 'words' ? 'a word or a phrase' : 'a site, such as example.com'}, then press Enter`}
      value={rule[parameter] ?? []}
      onChange={(values) => onChange({ ...rule, [parameter]: unlessEmpty(values) })}
    />
  );
}

function RuleRow(props: RuleProps) {
  const { rule, check, error, onChange, onRemove } = props;
  const label = check?.title ?? props.label;
  const usual = check?.severity ?? 'fail';
  return (
    <div role="group" aria-label={label} className={classes.rule}>
      <Stack gap={4}>
        {check ? (
          <>
            <div>
              <Text fw={500}>{check.title}</Text>
              <Text size="xs" c="dimmed">
                <WithCode text={check.description.replace('`max`', 'the limit')} />
              </Text>
            </div>
            <Parameter {...props} check={check} />
          </>
        ) : (
          <Textarea
            aria-label={label}
            placeholder="Never promise a delivery date."
            autosize
            value={rule.rule ?? ''}
            onChange={(event) => onChange({ ...rule, rule: event.currentTarget.value })}
          />
        )}
        {error && <Input.Error>{error}</Input.Error>}
      </Stack>
      <Select
        w={104}
        aria-label="If it is broken"
        data={SEVERITIES}
        allowDeselect={false}
        value={rule.severity ?? usual}
        onChange={(picked) =>
          onChange({ ...rule, severity: picked === usual ? undefined : (picked as Rule['severity']) })
        }
      />
      {onRemove && <RemoveButton what="this rule" onClick={onRemove} />}
    </div>
  );
}

interface RulesetProps {
  ruleset: Ruleset;
  catalogue: Catalogue;
  /** Their paths start within the ruleset. */
  problems: Problem[];
  readOnly: boolean;
  onChange: (ruleset: Ruleset) => void;
  onRemove: () => void;
}

function RulesetCard({ ruleset, catalogue, problems, readOnly, onChange, onRemove }: RulesetProps) {
  const { rules = [], scope = 'journey' } = ruleset;
  const setRules = (changed: Rule[]) => onChange({ ...ruleset, rules: unlessEmpty(changed) });
  const ready = catalogue.rulesets.find(({ id }) => id === ruleset.use);
  const included = catalogue.checks.filter((check) => check.ruleset === ready?.id && check.built_in);
  const isIncluded = (id: Rule['check']) => included.some((check) => check.id === id);
  const errorOf = (place: number) => errorAt(problems, 'rules', String(place));

  // A rule that names an included check adjusts it, and goes once it adjusts nothing.
  const includedRow = (check: Check) => {
    const place = rules.findIndex((rule) => rule.check === check.id);
    const adjust = (rule: Rule) => {
      const kept = unlessEmpty({ ...rule, check: undefined }) ? [rule] : [];
      setRules(place < 0 ? [...rules, ...kept] : rules.toSpliced(place, 1, ...kept));
    };
    const rule = rules[place] ?? { check: check.id };
    return (
      <RuleRow key={check.id} label="" rule={rule} check={check} error={errorOf(place)} onChange={adjust} />
    );
  };
  const own = rules.flatMap((rule, place) =>
    isIncluded(rule.check) ? (
      []
    ) : (
      <RuleRow
        key={place}
        label={`Rule ${place + 1}`}
        rule={rule}
        check={catalogue.checks.find(({ id }) => id === rule.check)}
        error={errorOf(place)}
        onChange={(changed) => setRules(rules.with(place, changed))}
        onRemove={readOnly ? undefined : () => setRules(rules.toSpliced(place, 1))}
      />
    ),
  );
  const adjusted = rules.length - own.length;
  const free = catalogue.checks.filter(
    ({ id }) => !isIncluded(id) && !rules.some(({ check }) => check === id),
  );
  const title = titleOf(ruleset, catalogue);
  const loose = errorAt(problems.filter(({ path }) => path[0] !== 'rules' || path.length === 1));

  return (
    <Section
      title={title}
      description={ready?.description}
      actions={!readOnly && <RemoveButton what={title} onClick={onRemove} />}
    >
      {(!ready || scope !== 'journey' || rules.some((rule) => rule.rule != null)) && (
        <div className={formClasses.columns}>
          {!ready && (
            <TextInput
              label="Ruleset name"
              placeholder="Voice"
              value={ruleset.name ?? ''}
              onChange={(event) => onChange({ ...ruleset, name: unlessEmpty(event.currentTarget.value) })}
            />
          )}
          <Select
            label="Applies to"
            data={SCOPES}
            allowDeselect={false}
            value={scope}
            onChange={(picked) => onChange({ ...ruleset, scope: picked as Ruleset['scope'] })}
          />
        </div>
      )}
      {included.length > 0 && (
        <Folded summary={plural(included.length, 'exact check') + (adjusted ? `, ${adjusted} adjusted` : '')}>
          <div className={formClasses.rows}>{included.map(includedRow)}</div>
        </Folded>
      )}
      {own.length > 0 && <div className={formClasses.rows}>{own}</div>}
      {loose && <Input.Error>{loose}</Input.Error>}
      {!readOnly && (
        <Group gap={8}>
          <AddButton onClick={() => setRules([...rules, { rule: '' }])}>
            Add a rule in your own words
          </AddButton>
          <Select
            key={rules.length}
            size="xs"
            w={200}
            aria-label="Add an exact check"
            placeholder="Add an exact check"
            searchable
            nothingFoundMessage="Nothing matches"
            comboboxProps={{ width: 340, position: 'bottom-start' }}
            data={catalogue.rulesets.map(({ id, title }) => ({
              group: title,
              items: free
                .filter((check) => check.ruleset === id)
                .map((check) => ({ value: check.id, label: check.title })),
            }))}
            value={null}
            onChange={(check) => check && setRules([...rules, { check }])}
          />
        </Group>
      )}
    </Section>
  );
}

export function Rulesets({
  body,
  change,
  problems,
  readOnly,
  catalogue,
}: Form<'standard'> & { catalogue: Catalogue }) {
  const rulesets = body.rulesets ?? [];
  const add = (ruleset: Ruleset) => change({ rulesets: [...rulesets, ruleset] });
  const unused = catalogue.rulesets.filter(({ id }) => !rulesets.some(({ use }) => use === id));
  const loose = errorAt(
    problems.filter(({ path }) => path.length === 1),
    'rulesets',
  );
  return (
    <>
      {rulesets.map((ruleset, place) => (
        <RulesetCard
          key={ruleset.use ?? place}
          ruleset={ruleset}
          catalogue={catalogue}
          problems={problemsWithin(problems, 'rulesets', String(place))}
          readOnly={readOnly}
          onChange={(changed) => change({ rulesets: rulesets.with(place, changed) })}
          onRemove={() => change({ rulesets: rulesets.toSpliced(place, 1) })}
        />
      ))}
      {loose && <Input.Error>{loose}</Input.Error>}
      {!readOnly && (
        <Menu position="bottom-start" width={340}>
          <Menu.Target>
            <Button variant="default" w="fit-content" leftSection={<IconPlus size={16} />}>
              Add a ruleset
            </Button>
          </Menu.Target>
          <Menu.Dropdown>
            <Menu.Item onClick={() => add({ scope: 'message_step', rules: [{ rule: '' }] })}>
              Your own rules
            </Menu.Item>
            {unused.length > 0 && <Menu.Label>Ready-made</Menu.Label>}
            {unused.map(({ id, title, description }) => (
              <Menu.Item key={id} onClick={() => add({ use: id })}>
                {title}
                <Text size="xs" c="dimmed">
                  {description}
                </Text>
              </Menu.Item>
            ))}
          </Menu.Dropdown>
        </Menu>
      )}
    </>
  );
}
