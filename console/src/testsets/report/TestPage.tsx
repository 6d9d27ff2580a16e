// One test: of one version of an agent, or of two versions or models side by side.
import { Alert, Button, Menu, SimpleGrid } from '@mantine/core';
import { IconDownload, IconRefresh, IconScale } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useParams } from '@tanstack/react-router';

import { api, apiUrl, isMissing, unwrap } from '../../api/client';
import { useCan } from '../../api/session';
import { NotFoundPage } from '../../ui/ErrorPage';
import { plural } from '../../ui/format';
import { ButtonLink, TextLink } from '../../ui/links';
import { Page } from '../../ui/Page';
import { RelativeTime } from '../../ui/RelativeTime';
import { Loaded } from '../../ui/states';
import { reread, useReport } from '../queries';
import { TestState } from '../Tests';
import { type Report, sideNames, type Test } from '../wording';
import { Confusion } from './Confusion';
import { Languages } from './Languages';
import { Results } from './Results';
import { Sides } from './Sides';
import { TestProgress } from './TestProgress';
import { verdictOf } from './verdict';

const FORMATS = { xlsx: 'Excel', csv: 'CSV', jsonl: 'JSON Lines' };

function Actions({ test: { id, set, state } }: { test: Test }) {
  const canRun = useCan('runs:start');
  const cancel = useMutation({
    mutationFn: () => unwrap(api.POST('/tests/{id}/cancel', { params: { path: { id } } })),
    onSuccess: reread,
  });
  if (state === 'running') {
    return (
      canRun && (
        <Button variant="default" loading={cancel.isPending} onClick={() => cancel.mutate()}>
          Stop the test
        </Button>
      )
    );
  }
  return (
    <>
      <Menu>
        <Menu.Target>
          <Button variant="default" leftSection={<IconDownload size={16} />}>
            Export
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {Object.entries(FORMATS).map(([format, label]) => (
            <Menu.Item key={format} component="a" download href={apiUrl(`/tests/${id}/export`, { format })}>
              {label}
            </Menu.Item>
          ))}
          <Menu.Item component="a" download={`test-${id}.xml`} href={apiUrl(`/tests/${id}/junit`)}>
            JUnit
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {canRun && (
        <ButtonLink
          to="/test-sets/$name"
          params={{ name: set }}
          search={{ tab: 'tests', run: '1' }}
          variant="default"
          leftSection={<IconRefresh size={16} />}
        >
          Run another…
        </ButtonLink>
      )}
    </>
  );
}

function Standing({ report }: { report: Report }) {
  const { test } = report;
  if (test.state === 'running') return <TestProgress test={test} />;
  const { title, text, color } =
    test.state === 'done'
      ? verdictOf(report)
      : {
          title: 'It was stopped',
          text: 'These figures cover only the cases that had finished.',
          color: 'gray',
        };
  return (
    <Alert role="status" color={color} title={title} icon={<IconScale size={16} />}>
      {text}
    </Alert>
  );
}

/** A row for each field, so that its sides stand beside each other. */
function Matrices({ report: { test, sides } }: { report: Report }) {
  const names = sideNames(test);
  const fields = [...new Set(sides.flatMap(({ matrices }) => matrices.map(({ field }) => field)))];
  const all = fields.flatMap((field) =>
    sides.flatMap(({ matrices }, side) =>
      matrices
        .filter((matrix) => matrix.field === field)
        .map((matrix) => (
          <Confusion
            key={`${side}/${field}`}
            test={test}
            side={side}
            name={names[side] ?? ''}
            matrix={matrix}
          />
        )),
    ),
  );
  return (
    all.length > 0 && (
      <SimpleGrid cols={{ base: 1, sm: Math.min(2, all.length) }} style={{ alignItems: 'start' }}>
        {all}
      </SimpleGrid>
    )
  );
}

export function TestPage() {
  const { id } = useParams({ from: '/app/tests/$id' });
  const query = useReport(id);
  if (isMissing(query.error)) return <NotFoundPage what="test" />;
  const test = query.data?.test;

  return (
    <Page
      title={`Test ${id}`}
      parent={
        test && {
          label: test.set,
          to: '/test-sets/$name',
          params: { name: test.set },
          search: { tab: 'tests' },
        }
      }
      badges={test && <TestState test={test} />}
      actions={test && <Actions test={test} />}
      description={
        test && (
          <>
            {plural(test.cases, 'case')} on{' '}
            <TextLink to="/agents/$name" params={{ name: test.agent }} underline="always">
              {test.agent}
            </TextLink>
            , started by {test.author} <RelativeTime time={test.created_at} />
          </>
        )
      }
    >
      <Loaded query={query}>
        {(report) => (
          <>
            <Standing report={report} />
            <Sides report={report} />
            <Matrices report={report} />
            <Languages report={report} />
            <Results report={report} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
