// For an answer out of a list: what was expected, against what was given.
import { Anchor, Text, UnstyledButton } from '@mantine/core';
import type { CSSProperties } from 'react';

import { Folded } from '../../agents/preview/Prompt';
import { DataTable } from '../../ui/DataTable';
import { formatNumber, formatPercent, plural } from '../../ui/format';
import { Section } from '../../ui/Page';
import classes from '../testsets.module.css';
import type { Report, Test } from '../wording';
import { useFilter } from './filter';

type Matrix = Report['sides'][number]['matrices'][number];
type Cell = Matrix['cells'][number];

export const NO_ANSWER = 'No answer';

/** With more labels, their names stand upright, and with many more the worst mistakes say more than the grid. */
const FEW = 5;
const MANY = 14;
const WORST = 8;

interface MatrixProps {
  matrix: Matrix;
  isPicked: (cell: Cell) => boolean;
  onPick: (cell: Cell) => void;
}

function Grid({ matrix: { labels, cells }, isPicked, onPick }: MatrixProps) {
  const columns = [...new Set([...labels, ...cells.map(({ actual }) => actual)])];
  const row = (expected: string) => {
    const own = new Map(
      cells.filter((cell) => cell.expected === expected).map((cell) => [cell.actual, cell]),
    );
    const total = [...own.values()].reduce((sum, { count }) => sum + count, 0);
    return (
      <tr key={expected}>
        <th scope="row" title={expected}>
          {expected}
        </th>
        {columns.map((actual, place) => {
          const cell = own.get(actual);
          const label =
            cell && `${plural(cell.count, 'case')}: expected ${expected}, got ${actual ?? 'no answer'}`;
          return (
            <td key={place} data-right={actual === expected || undefined}>
              {cell && (
                <UnstyledButton
                  aria-label={label}
                  title={label}
                  aria-pressed={isPicked(cell)}
                  style={{ '--share': cell.count / total } as CSSProperties}
                  onClick={() => onPick(cell)}
                >
                  {formatNumber(cell.count)}
                </UnstyledButton>
              )}
            </td>
          );
        })}
      </tr>
    );
  };
  return (
    <div className={classes.matrixFrame}>
      <table
        aria-label="Confusion matrix"
        className={classes.matrix}
        data-many={columns.length > FEW || undefined}
      >
        <thead>
          <tr>
            <th scope="col">Expected ↓ Got →</th>
            {columns.map((actual, place) => (
              <th key={place} scope="col" title={actual ?? undefined}>
                {actual ?? NO_ANSWER}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{[...new Set([...labels, ...cells.map(({ expected }) => expected)])].map(row)}</tbody>
      </table>
    </div>
  );
}

function Mistakes({ matrix: { cells }, onPick }: MatrixProps) {
  const wrong = cells.filter(({ expected, actual }) => expected !== actual).sort((a, b) => b.count - a.count);
  if (wrong.length === 0) return <Text>It made no mistake.</Text>;
  const expected = (cell: Cell) => (
    <Anchor
      component="button"
      data-row-link
      className={classes.opener}
      maw="100%"
      display="block"
      onClick={() => onPick(cell)}
    >
      {cell.expected}
    </Anchor>
  );
  return (
    <div className={classes.fixed}>
      <DataTable
        label="Commonest mistakes"
        rows={wrong.slice(0, WORST)}
        rowKey={(cell) => cells.indexOf(cell)}
        columns={[
          { header: 'Expected', cell: expected },
          { header: 'Mistaken for', cell: ({ actual }) => <Text truncate>{actual ?? NO_ANSWER}</Text> },
          { header: 'Cases', align: 'right', width: 70, cell: ({ count }) => formatNumber(count) },
        ]}
      />
    </div>
  );
}

export function Confusion({
  test,
  side,
  name,
  matrix,
}: {
  test: Test;
  side: number;
  name: string;
  matrix: Matrix;
}) {
  const { filter, narrow } = useFilter(test);
  const { field, labels, accuracy } = matrix;
  const props: MatrixProps = {
    matrix,
    isPicked: ({ expected, actual }) =>
      filter.side === side &&
      filter.field === field &&
      filter.expected === expected &&
      filter.actual === (actual ?? ''),
    onPick: ({ expected, actual }) => narrow({ field, expected, actual, side: String(side) }),
  };
  return (
    <Section
      title={`${field || 'Answers'}${test.sides.length > 1 ? `, by ${name}` : ''}`}
      description={`${formatPercent(accuracy)} right. Pick a figure to see its cases.`}
    >
      {labels.length > MANY ? (
        <>
          <Mistakes {...props} />
          <Folded summary={`The whole matrix, of ${labels.length} labels`}>
            <Grid {...props} />
          </Folded>
        </>
      ) : (
        <Grid {...props} />
      )}
    </Section>
  );
}
