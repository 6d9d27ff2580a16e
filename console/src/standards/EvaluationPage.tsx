// One evaluation, as it came out then.
import { Alert, Group } from '@mantine/core';
import { IconHistory } from '@tabler/icons-react';
import { useParams } from '@tanstack/react-router';

import { isMissing } from '../api/client';
import { versionLabel } from '../logs/outcomes';
import { NotFoundPage } from '../ui/ErrorPage';
import { formatDateTime, plural } from '../ui/format';
import { TextLink } from '../ui/links';
import { Page, Section } from '../ui/Page';
import { Loaded } from '../ui/states';
import { Facts } from '../ui/values';
import { STALE, Verdict } from './Evaluations';
import { useEvaluation } from './queries';
import { ReportView } from './ReportView';

export function EvaluationPage() {
  const { id } = useParams({ from: '/app/evaluations/$id' });
  const query = useEvaluation(id);
  if (isMissing(query.error)) return <NotFoundPage what="evaluation" />;
  const name = query.data?.journey;
  const checks = { to: '/journeys/$name', params: { name: name ?? '' }, search: { tab: 'checks' } } as const;

  return (
    <Page
      title={`Evaluation ${id}`}
      width="narrow"
      parent={name ? { label: name, ...checks } : undefined}
      badges={query.data && <Verdict evaluation={query.data} />}
    >
      <Loaded query={query}>
        {(evaluation) => {
          const { stale, version, author, created_at, standards, judged, kept } = evaluation;
          const applied = standards.map((standard) => (
            <TextLink key={standard.name} to="/standards/$name" params={{ name: standard.name }}>
              {standard.name}, version {standard.version}
            </TextLink>
          ));
          return (
            <>
              {stale && (
                <Alert color="yellow" role="note" icon={<IconHistory size={16} />}>
                  {STALE} <TextLink {...checks}>See how it stands now</TextLink>
                </Alert>
              )}
              <Section title="What was evaluated">
                <Facts
                  items={[
                    ['Journey', versionLabel(version)],
                    ['Standards', applied.length > 0 ? <Group gap="0 12px">{applied}</Group> : 'None'],
                    ['Run by', `${author}, on ${formatDateTime(created_at)}`],
                    judged + kept > 0 && [
                      'Judged by a model',
                      `${plural(judged, 'new ruling')}, and ${kept} kept from before`,
                    ],
                  ]}
                />
              </Section>
              <Section title="Results">
                <ReportView report={evaluation} linkTo={name} />
              </Section>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
