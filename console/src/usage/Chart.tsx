import { BarChart, LineChart } from '@mantine/charts';
import { Box, Center, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';

import { Section } from '../ui/Page';
import classes from './Chart.module.css';
import { type Period, type Report, stepLabel } from './periods';
import type { Series } from './series';

const HEIGHT = 180;

export function Swatch({ color }: { color: string }) {
  return <Box component="span" w={8} h={8} bdrs={2} bg={color} flex="none" />;
}

interface ChartProps {
  title: string;
  report: Report;
  period: Period;
  series: Series[];
  format: (value: number) => string;
  /** A shorter form, for the axis. */
  tick?: (value: number) => string;
  lines?: boolean;
  /** Whether the axis may fall between whole numbers. */
  fractions?: boolean;
  /** Stands in for a chart of nothing. */
  empty: ReactNode;
}

export function Chart({
  title,
  report,
  period,
  series,
  format,
  tick = format,
  lines,
  fractions = false,
  empty,
}: ChartProps) {
  // A line at zero is a measurement, where a bar of zero is nothing.
  const drawn = series.filter(({ read }) => (lines ? read(report.summary) !== null : read(report.summary)));
  // Series go by their place, since the library reads a dot in a name as a path.
  const shared = {
    h: HEIGHT,
    className: classes.chart,
    dataKey: 'start',
    data: report.points.map((point) => ({
      start: stepLabel(period, point.start),
      ...Object.fromEntries(drawn.map(({ read }, place) => [`s${place}`, read(point)])),
    })),
    series: drawn.map(({ label, color }, place) => ({ name: `s${place}`, label, color })),
    valueFormatter: format,
    xAxisProps: { minTickGap: 28, interval: 'equidistantPreserveEnd' },
    yAxisProps: { width: 56, tickCount: 4, interval: 0, tickFormatter: tick, allowDecimals: fractions },
    tickLine: 'none',
    strokeDasharray: 0,
    gridColor: 'var(--app-border)',
    textColor: 'var(--mantine-color-dimmed)',
    accessibilityLayer: false,
  } as const;
  const inWords = drawn.map(({ label, read }) => `${label}: ${format(read(report.summary) ?? 0)}`).join(', ');

  return (
    <Section title={title}>
      {drawn.length === 0 ? (
        <Center h={HEIGHT + 28}>
          <Text c="dimmed" ta="center" maw={320}>
            {empty}
          </Text>
        </Center>
      ) : (
        <>
          <div role="img" aria-label={`${title} by ${period.step}. ${inWords}`}>
            {lines ? (
              <LineChart
                {...shared}
                curveType="linear"
                connectNulls={false}
                dotProps={{ r: 3, strokeWidth: 0 }}
              />
            ) : (
              <BarChart
                {...shared}
                type="stacked"
                maxBarWidth={40}
                barChartProps={{ barCategoryGap: '12%' }}
              />
            )}
          </div>
          <Group gap="2px 14px" aria-hidden>
            {drawn.map(({ label, color }) => (
              <Group key={label} gap={6} wrap="nowrap" maw="100%">
                <Swatch color={color} />
                <Text size="xs" c="dimmed" truncate>
                  {label}
                </Text>
              </Group>
            ))}
          </Group>
        </>
      )}
    </Section>
  );
}
