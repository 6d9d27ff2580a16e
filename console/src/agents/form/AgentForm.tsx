import { TagsInput, TextInput } from '@mantine/core';

import type { Schemas } from '../../api/client';
import { AgentTests } from '../../testsets/AgentTests';
import { Section } from '../../ui/Page';
import { unlessEmpty } from '../agent';
import { Abilities } from './Abilities';
import { Context } from './Context';
import { Examples } from './Examples';
import { Fallback } from './Fallback';
import type { Form } from './form';
import classes from './form.module.css';
import { Guards } from './Guards';
import { Instructions } from './Instructions';
import { Languages } from './Languages';
import { Limits } from './Limits';
import { Model } from './Model';
import { Output } from './Output';
import { Packing } from './Packing';

function Details({ body, change }: Form) {
  return (
    <Section
      title="Details"
      description="For your team. An agent that has this one in its team reads the description."
    >
      <TextInput
        label="Description"
        value={body.description ?? ''}
        onChange={(event) => change({ description: unlessEmpty(event.currentTarget.value) })}
      />
      <TagsInput
        label="Tags"
        placeholder="Add a tag"
        value={body.tags ?? []}
        onChange={(tags) => change({ tags: unlessEmpty(tags) })}
      />
    </Section>
  );
}

export function AgentForm({ form, rehearsal }: { form: Form; rehearsal?: Schemas['Rehearsal'] }) {
  return (
    <fieldset className={classes.fieldset} disabled={form.readOnly}>
      <Instructions {...form} note={rehearsal?.thrift.prefix_cache} />
      <Context {...form} />
      <Abilities {...form} />
      <Output {...form} />
      <Examples {...form} />
      <Model {...form} />
      <Languages {...form} />
      <Guards {...form} />
      <Fallback {...form} />
      <Limits {...form} ceiling={rehearsal?.daily_credit_ceiling} />
      <Packing {...form} note={rehearsal?.thrift.packing} />
      <AgentTests {...form} />
      <Details {...form} />
    </fieldset>
  );
}
