import { Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';

import { useCan } from '../api/session';
import { pageOf } from '../definitions/kinds';
import { profileQuery } from '../people/queries';
import { formatDateTime, formatDuration, formatMoney, formatNumber } from '../ui/format';
import { TextLink } from '../ui/links';
import { Section } from '../ui/Page';
import { Facts } from '../ui/values';
import { modelTime, originOf, type Run, sourceLabel, versionLabel } from './outcomes';

export function Source({ source }: { source: string }) {
  const origin = originOf(source);
  const page = origin && pageOf(origin);
  return page ? <TextLink to={page}>{sourceLabel(source)}</TextLink> : sourceLabel(source);
}

function Tokens({ count, part, of }: { count: number; part: number; of: string }) {
  return (
    <>
      {formatNumber(count)}
      {part > 0 && (
        <Text span c="dimmed">
          {' '}
          ({formatNumber(part)} {of})
        </Text>
      )}
    </>
  );
}

/** The person whom a run was about, if it was about one who is still here. */
function usePerson(subject: Run['subject']) {
  const id = /^profile:(\d+)$/.exec(subject ?? '')?.[1];
  const canRead = useCan('people:read');
  return useQuery({ ...profileQuery(id ?? ''), enabled: canRead && id !== undefined }).data;
}

export function RunFacts({ run }: { run: Run }) {
  const { agent, version, subject, usage } = run;
  const person = usePerson(subject);
  const page: string = `/agents/${agent}`;
  const versionLink = (
    <TextLink to={page} search={{ tab: 'versions' }}>
      {versionLabel(version)}
    </TextLink>
  );
  const subjectLink = subject && (
    <TextLink to="/logs" search={{ subject }}>
      {subject}
    </TextLink>
  );
  return (
    <>
      <Section title="Details">
        <Facts
          items={[
            ['Agent', <TextLink to={page}>{agent}</TextLink>],
            ['Version', version ? versionLink : versionLabel(version)],
            run.model !== '' && ['Model', run.model],
            ['Source', <Source source={run.source} />],
            run.mode === 'interactive' && ['Mode', 'Interactive'],
            run.parent != null && [
              'Handed on by',
              <TextLink to="/logs/$id" params={{ id: run.parent }}>
                Run {run.parent}
              </TextLink>,
            ],
            person !== undefined && [
              'Person',
              <TextLink to="/people/$id" params={{ id: person.id }}>
                {person.label}
              </TextLink>,
            ],
            subject != null && ['Subject', subjectLink],
            ['Started', formatDateTime(run.created_at)],
          ]}
        />
      </Section>
      <Section title="Usage">
        <Facts
          items={[
            ['Working time', formatDuration(modelTime(run))],
            ['Tokens in', <Tokens count={usage.input_tokens} part={usage.cached_tokens} of="cached" />],
            [
              'Tokens out',
              <Tokens count={usage.output_tokens} part={usage.reasoning_tokens} of="thinking" />,
            ],
            ['Credits', formatNumber(usage.credits)],
            ['Cost', formatMoney(usage.cost)],
          ]}
        />
      </Section>
    </>
  );
}
