import { Stack } from '@mantine/core';
import { IconTable } from '@tabler/icons-react';

import { apiUrl } from '../../api/client';
import { useCan } from '../../api/session';
import { UsedBy } from '../../definitions/UsedBy';
import { ButtonLink } from '../../ui/links';
import { Section } from '../../ui/Page';
import { EmptyState } from '../../ui/states';
import { TextView } from '../../ui/values';
import type { Agent } from '../agent';

const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

function command({ name, body, published_body }: Agent): string {
  const names = Object.keys((published_body ?? body).inputs ?? { text: 'required' });
  const input = Object.fromEntries(names.map((key) => [key, '...']));
  return [
    `curl ${location.origin}${apiUrl(`/agents/${name}/invoke`)}`,
    '-H "Authorization: Bearer $ERRAND_KEY"',
    `-H 'Content-Type: application/json'`,
    `-d ${quoted(JSON.stringify({ input }))}`,
  ].join(' \\\n  ');
}

/** Where an agent is at work, and how else to put it to work. */
export function Uses({ agent }: { agent: Agent }) {
  const canFill = useCan('catalogs:write') && agent.published != null && agent.state !== 'archived';
  const toCatalogs = canFill && (
    <ButtonLink to="/catalogs" search={{ agent: agent.name }} variant="default" w="fit-content">
      Use on a catalog
    </ButtonLink>
  );
  return (
    <Stack gap="md" maw={920}>
      {agent.used_by.length > 0 ? (
        <>
          <UsedBy keys={agent.used_by} />
          {toCatalogs}
        </>
      ) : (
        <EmptyState icon={IconTable} title="Nothing uses this agent yet" action={toCatalogs}>
          {agent.published == null ? 'Publish it, then add' : 'Add'} it to a catalog as a field, and it fills
          in a value for each row. As a journey's step, it writes or decides for each person.
        </EmptyState>
      )}
      <Section
        title="From your own code"
        description="With an API key, any program can run the published version."
      >
        <TextView label="Example request" text={command(agent)} mono />
      </Section>
    </Stack>
  );
}
