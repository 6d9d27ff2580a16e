import { Text } from '@mantine/core';

import { pageOf } from '../definitions/kinds';
import { formatDateTime, formatDuration, formatMoney, formatNumber } from '../ui/format';
import { TextLink } from '../ui/links';
import { Section } from '../ui/Page';
import { Facts } from '../ui/values';
import { modelTime, originOf, type Run, sourceLabel, versionLabel } from './outcomes';

function Source({ source }: { source: string }) {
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

export function RunFacts({ run }: { run: Run }) {
  const { agent, version, subject, usage } = run;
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
            subject != null && ['Subject', subjectLink],
            ['Started', formatDateTime(run.created_at)],
          ]}
        />
      </Section>
      <Section title="Usage">
        <Facts
          items={[
            ['Model time', formatDuration(modelTime(run))],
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
