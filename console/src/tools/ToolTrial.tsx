// Calls a tool as it is published, with arguments in place of a model's.
import { Alert, Button, Group, Select, Text } from '@mantine/core';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';

import { JsonField } from '../agents/form/fields';
import { api, type Schemas, unwrap } from '../api/client';
import { PersonPicker } from '../people/PersonPicker';
import { confirm } from '../ui/confirm';
import { Section } from '../ui/Page';
import { ErrorAlert, Loaded } from '../ui/states';
import { isRecord, ValueView } from '../ui/values';
import { actsForPerson, type ToolForm } from './types';

type Offer = Schemas['OfferedTool'];
type TrialProps = ToolForm & { dirty: boolean };

/** The least that a schema asks for, to fill in. */
function outline(schema: unknown): unknown {
  if (!isRecord(schema)) return '';
  const { type, properties, required, enum: choices } = schema;
  if (Array.isArray(choices)) return choices[0];
  if (type !== 'object') return { number: 0, integer: 0, boolean: false, array: [] }[String(type)] ?? '';
  const all = Object.entries(isRecord(properties) ? properties : {});
  const needed = all.filter(([name]) => Array.isArray(required) && required.includes(name));
  return Object.fromEntries(
    (needed.length > 0 ? needed : all.slice(0, 1)).map(([name, inner]) => [name, outline(inner)]),
  );
}

function Call({ name, body, dirty, offer }: TrialProps & { offer: Offer }) {
  const [given, setGiven] = useState(() => outline(offer.parameters));
  const [profile, setProfile] = useState<string>();
  const trial = useMutation({
    meta: { inlineError: true },
    mutationFn: (sent: Record<string, unknown>) =>
      unwrap(
        api.POST('/tools/{name}/try', {
          params: { path: { name } },
          body: { tool: offer.name, arguments: sent, profile },
        }),
      ),
  });
  const call = async () => {
    const question = {
      title: `Call ${offer.name}?`,
      body: 'This is no rehearsal: what it changes stays changed.',
      action: 'Call',
    };
    if (isRecord(given) && (!offer.changes || (await confirm(question)))) trial.mutate(given);
  };
  return (
    <>
      {body.type === 'mcp' && (
        <Text c="dimmed" lineClamp={3}>
          {offer.name}: {offer.description}
        </Text>
      )}
      {actsForPerson(body) && <PersonPicker label="For" value={profile} onChange={setProfile} />}
      <JsonField label="Arguments to send" minLines={3} value={given} onChange={setGiven} />
      <Group gap={8}>
        <Button disabled={dirty || !isRecord(given)} loading={trial.isPending} onClick={() => void call()}>
          {dirty ? 'Save to try' : 'Call it'}
        </Button>
        {trial.data?.succeeded && (
          <Text c="dimmed">It answered in {trial.data.duration_ms} ms. The model would read:</Text>
        )}
      </Group>
      <ErrorAlert error={trial.error} />
      {trial.data?.succeeded && <ValueView label="Result" value={trial.data.result} />}
      {trial.data?.succeeded === false && (
        <Alert color="red" title="The call failed">
          {String(trial.data.result)}
        </Alert>
      )}
    </>
  );
}

function Calls(props: TrialProps) {
  const { name, saved } = props;
  const [picked, setPicked] = useState<string | null>(null);
  const offers = useQuery({
    queryKey: ['tool-offers', name, saved?.published],
    queryFn: () => unwrap(api.POST('/tools/{name}/offers', { params: { path: { name } } })),
    refetchOnWindowFocus: false,
  });
  return (
    <Loaded query={offers}>
      {({ items }) => {
        const offer = items.find((one) => one.name === picked) ?? items[0];
        if (!offer) return <Text c="dimmed">The server offers no tools.</Text>;
        return (
          <>
            {items.length > 1 && (
              <Select
                label="Tool"
                data={items.map((one) => one.name)}
                allowDeselect={false}
                value={offer.name}
                onChange={setPicked}
              />
            )}
            <Call key={`${offer.name} ${saved?.published}`} {...props} offer={offer} />
          </>
        );
      }}
    </Loaded>
  );
}

export function ToolTrial(props: TrialProps) {
  const { saved, readOnly, body } = props;
  if (readOnly || saved?.published == null || body.type === 'agent') return null;
  return (
    <Section title="Try a call">
      <Calls {...props} />
    </Section>
  );
}
