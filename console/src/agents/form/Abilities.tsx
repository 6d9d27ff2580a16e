// What an agent can call, search and hand work to.
import { type Kind, usePublishedNames } from '../../definitions/hooks';
import { errorAt } from '../../definitions/problems';
import { Section } from '../../ui/Page';
import type { Form } from './form';
import { NamesSelect } from './NamesSelect';

interface NamesProps {
  form: Form;
  part: 'tools' | 'knowledge' | 'catalogs' | 'team';
  kind: Kind;
  label: string;
  description: string;
}

function Names({ form: { name, body, change, problems, readOnly }, part, kind, ...shown }: NamesProps) {
  const others = usePublishedNames(kind).filter((other) => kind !== 'agent' || other !== name);
  return (
    <NamesSelect
      {...shown}
      kind={kind}
      only={others}
      readOnly={readOnly}
      value={body[part]}
      error={errorAt(problems, part)}
      onChange={(names) => change({ [part]: names })}
    />
  );
}

export function Abilities(form: Form) {
  return (
    <Section title="Abilities" description="With any of these, it works in steps until it has an answer.">
      <Names form={form} part="tools" kind="tool" label="Tools" description="What it can call." />
      <Names
        form={form}
        part="knowledge"
        kind="knowledge_source"
        label="Knowledge"
        description="Sources that it can search by meaning."
      />
      <Names
        form={form}
        part="catalogs"
        kind="catalog"
        label="Catalogs"
        description="It can look up any row of these, with all its columns."
      />
      <Names
        form={form}
        part="team"
        kind="agent"
        label="Team"
        description="Agents that it can hand tasks to. Its instructions are then the plan, and each one’s description says when to use it."
      />
    </Section>
  );
}
