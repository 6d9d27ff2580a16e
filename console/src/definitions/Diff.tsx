import { Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';

import { api, unwrap } from '../api/client';
import { Loaded } from '../ui/states';
import classes from './Diff.module.css';
import type { Kind } from './hooks';
import { type DiffLine, readDiff } from './unifiedDiff';

const TAGS = { added: 'ins', removed: 'del', same: 'div', gap: 'div' } as const;

function Line({ kind, text, changed }: DiffLine) {
  const Tag = TAGS[kind];
  const [from, to] = changed ?? [0, 0];
  return (
    <Tag className={classes.line} data-kind={kind}>
      {text.slice(0, from)}
      {to > from && <mark>{text.slice(from, to)}</mark>}
      {text.slice(to)}
    </Tag>
  );
}

/** A unified diff, inline. */
export function DiffView({ diff }: { diff: string }) {
  const lines = readDiff(diff);
  if (lines.length === 0) return <Text c="dimmed">Nothing differs.</Text>;
  return (
    <div role="group" aria-label="Changes" tabIndex={0} className={classes.diff}>
      {lines.map((line, index) => (
        <Line key={index} {...line} />
      ))}
    </div>
  );
}

/** What changed between two versions. Version 0 is nothing. */
export function Diff({ kind, name, from, to }: { kind: Kind; name: string; from: number; to: number }) {
  const params = { path: { kind, name }, query: { from, to } };
  const diff = useQuery({
    queryKey: ['diff', params],
    queryFn: () => unwrap(api.GET('/definitions/{kind}/{name}/diff', { params })),
    staleTime: Infinity,
  });
  return <Loaded query={diff}>{(answer) => <DiffView diff={answer.diff} />}</Loaded>;
}
