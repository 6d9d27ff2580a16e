// Each side's pass rate with its interval, its speed and its cost.
import { Badge, Group, SimpleGrid, Text } from '@mantine/core';

import { formatPrice } from '../../catalogs/Tally';
import { formatDuration, formatNumber, formatPercent } from '../../ui/format';
import { Section } from '../../ui/Page';
import { Facts } from '../../ui/values';
import classes from '../testsets.module.css';
import { graded, intervalOf, type Report, type Score, sideNames } from '../wording';

const at = (share: number) => `${1 + 98 * share}%`;

/** From none to all, so that two sides can be compared by eye. */
function Scale({ score: { rate, low, high }, needs }: { score: Score; needs: number }) {
  const tone = rate != null && rate >= needs ? 'green' : 'red';
  return (
    <svg className={classes.scale} color={`var(--mantine-color-${tone}-5)`} aria-hidden>
      <line x1={at(0)} x2={at(1)} y1="10" y2="10" className={classes.track} />
      {rate != null && (
        <line x1={at(low ?? rate)} x2={at(high ?? rate)} y1="10" y2="10" className={classes.range} />
      )}
      <line x1={at(needs)} x2={at(needs)} y1="1" y2="19" className={classes.needed} />
      {rate != null && <circle cx={at(rate)} cy="10" r="6" fill="currentColor" />}
      <text x={at(needs)} y="33" textAnchor={needs > 0.9 ? 'end' : needs < 0.1 ? 'start' : 'middle'}>
        Needs {formatPercent(needs)}
      </text>
    </svg>
  );
}

export function Sides({ report: { test, sides } }: { report: Report }) {
  const names = sideNames(test);
  return (
    <SimpleGrid cols={{ base: 1, sm: sides.length }}>
      {test.sides.map(({ model, score }, place) => {
        const side = sides[place];
        const name = names[place] ?? '';
        if (!side) return null;
        const { usage, grading, latency } = side;
        return (
          <Section
            key={place}
            title={name}
            description={!name.includes(model) && model}
            actions={
              sides.length > 1 && (
                <Badge color={place ? 'accent' : 'gray'}>{place ? 'Candidate' : 'Baseline'}</Badge>
              )
            }
          >
            <Group gap="0 12px" align="baseline">
              <div className={classes.rate}>{formatPercent(score.rate)}</div>{' '}
              <Text c="dimmed">
                {graded(score) === 0
                  ? 'Nothing is graded'
                  : `${formatNumber(score.passed)} of ${formatNumber(graded(score))} passed`}
                {score.inconclusive > 0 && `, and ${formatNumber(score.inconclusive)} inconclusive`}
              </Text>
            </Group>
            <Scale score={score} needs={test.needs} />
            <Facts
              items={[
                score.rate != null && ['Likely range', `${intervalOf(score)}, with 95% confidence`],
                [
                  'Time',
                  latency
                    ? `Usually ${formatDuration(latency.p50_ms)}; 95% within ${formatDuration(latency.p95_ms)}`
                    : '–',
                ],
                ['Cost', formatPrice(usage)],
                grading.credits > 0 && ['Cost of judging', formatPrice(grading)],
              ]}
            />
          </Section>
        );
      })}
    </SimpleGrid>
  );
}
