// Every result of a check, worst first, with what needs attention in front.
import { Chip, Group, Stack, Text } from '@mantine/core';

import { formatNumber, plural } from '../ui/format';
import { useSearchParams } from '../ui/search';
import { Findings, type Setting } from './Findings';
import { needsAttention, type Report, type Result, STATUSES } from './results';

const having = (wanted: Result['status']) => ({
  label: STATUSES[wanted].label,
  takes: ({ status }: Result) => status === wanted,
});

const VIEWS = {
  open: { label: 'Needs attention', takes: needsAttention },
  ignored: having('ignored'),
  pass: having('pass'),
  not_applicable: having('not_applicable'),
};

export function ReportView({ report, ...setting }: Setting & { report: Pick<Report, 'results' | 'people'> }) {
  const [params, setParams] = useSearchParams();
  const views = Object.entries(VIEWS)
    .map(([value, { label, takes }]) => ({ value, label, results: report.results.filter(takes) }))
    .filter(({ value, results }) => value === 'open' || results.length > 0);
  const shown = views.find(({ value }) => value === params.show) ?? views[0];
  if (!shown) return null;
  return (
    <Stack gap="sm">
      <Chip.Group value={shown.value} onChange={(show) => setParams({ show: show === 'open' ? null : show })}>
        <Group gap={6} role="radiogroup" aria-label="Show">
          {views.map(({ value, label, results }) => (
            <Chip key={value} value={value} size="xs" variant="light">
              {label} · {formatNumber(results.length)}
            </Chip>
          ))}
        </Group>
      </Chip.Group>
      {shown.results.length > 0 ? (
        <Findings key={shown.value} label={shown.label} results={shown.results} {...setting} />
      ) : (
        <Text>Nothing needs attention.</Text>
      )}
      {report.people > 0 && (
        <Text size="xs" c="dimmed">
          Messages were checked as they would read for {plural(report.people, 'real person', 'real people')}.
        </Text>
      )}
    </Stack>
  );
}
