import { Anchor, Text } from '@mantine/core';

import { DataTable } from '../../ui/DataTable';
import { formatNumber, formatPercent } from '../../ui/format';
import { Section } from '../../ui/Page';
import classes from '../testsets.module.css';
import { graded, intervalOf, type Report, sideNames } from '../wording';
import { useFilter } from './filter';

const NAMES = new Intl.DisplayNames('en', { type: 'language' });

/** A case's language is whatever was typed, which need not be a language's code. */
export function languageName(code: string): string {
  try {
    return NAMES.of(code) ?? code;
  } catch {
    return code;
  }
}

/** Nothing unless the cases name a language. */
export function Languages({ report: { test, sides } }: { report: Report }) {
  const { narrow } = useFilter(test);
  const rows = sides.at(-1)?.languages ?? [];
  if (rows.every(({ language }) => !language)) return null;
  type Row = (typeof rows)[number];

  const name = ({ language }: Row) =>
    language ? (
      <Anchor
        component="button"
        data-row-link
        className={classes.opener}
        onClick={() => narrow({ language })}
      >
        {languageName(language)}
      </Anchor>
    ) : (
      'Not given'
    );
  const rate = (side: number, { language }: Row) => {
    const score = sides[side]?.languages.find((other) => other.language === language)?.score;
    if (score?.rate == null) return '–';
    return (
      <>
        <b>{formatPercent(score.rate)}</b>{' '}
        <Text span size="xs" c="dimmed">
          ({intervalOf(score)})
        </Text>
      </>
    );
  };
  return (
    <Section title="By language" description="Each pass rate, with its likely range.">
      <DataTable
        label="Languages"
        rows={rows}
        rowKey={({ language }) => language ?? ''}
        columns={[
          { header: 'Language', cell: name },
          { header: 'Cases', from: 'xs', cell: ({ score }) => formatNumber(graded(score)) },
          ...sideNames(test).map((header, side) => ({ header, cell: (row: Row) => rate(side, row) })),
        ]}
      />
    </Section>
  );
}
