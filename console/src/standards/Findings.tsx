// Results, each with its step, its evidence and the way to fix it.
import { Badge, Button, Group, Stack, Text } from '@mantine/core';
import { useState } from 'react';

import { errorMessage, sentence } from '../ui/format';
import { TextLink } from '../ui/links';
import { WithCode } from '../ui/values';
import type { Subject } from './queries';
import { lookOf, needsAttention, type Result } from './results';
import classes from './standards.module.css';
import { Waived, WaiverForm, WithdrawButton } from './Waiver';

export interface Setting {
  /** The journey whose steps are linked to. Absent where the step goes without saying. */
  linkTo?: string;
  /** Called when such a link is followed. */
  onFollow?: () => void;
  /** Given if findings can be waived. */
  waiveIn?: Subject;
}

function Source({ result: { standard, ruleset, run, profile, blocks } }: { result: Result }) {
  return (
    <Group gap="0 10px" mt={2}>
      {blocks && (
        <Badge color="red" size="sm">
          Blocks launch
        </Badge>
      )}
      <Text size="xs" c="dimmed">
        {standard ?? 'Built-in'} · {ruleset}
      </Text>
      {profile && (
        <TextLink to="/people/$id" params={{ id: profile }} size="xs">
          Who would get this
        </TextLink>
      )}
      {run && (
        <TextLink to="/logs/$id" params={{ id: run }} size="xs">
          How it was judged
        </TextLink>
      )}
    </Group>
  );
}

function Finding({ result, linkTo, onFollow, waiveIn }: Setting & { result: Result }) {
  const { title, step, message, evidence, fix, waiver } = result;
  const { label, color, icon: Icon } = lookOf(result);
  const [waiving, setWaiving] = useState(false);
  const open = needsAttention(result);
  // An exact check's title says what holds when it passes, which would head a fault with its opposite.
  const [heading, detail] = !result.judged && (open || waiver) ? [errorMessage(message)] : [title, message];
  return (
    <li>
      <Text component="span" c={color} lh={0} mt={2}>
        <Icon size={16} role="img" aria-label={label} />
      </Text>
      <Stack gap={2} flex={1} miw={0}>
        <Group gap={8} align="flex-start" wrap="nowrap">
          <Group gap="2px 8px" flex={1}>
            <Text fw={500}>{heading}</Text>
            {step && linkTo && (
              <TextLink
                to="/journeys/$name"
                params={{ name: linkTo }}
                search={{ view: 'graph', step }}
                onClick={onFollow}
              >
                at {sentence(step)}
              </TextLink>
            )}
          </Group>
          {waiveIn && open && !waiving && (
            <Button size="compact-xs" variant="default" onClick={() => setWaiving(true)}>
              Waive…
            </Button>
          )}
          {waiveIn && waiver && <WithdrawButton journey={waiveIn} result={result} />}
        </Group>
        {detail && <Text c={open ? undefined : 'dimmed'}>{errorMessage(detail)}</Text>}
        {evidence && (
          <blockquote dir="auto" className={classes.evidence}>
            {evidence}
          </blockquote>
        )}
        {fix && open && !result.unjudged && (
          <Text size="xs">
            <b>To fix it:</b> <WithCode text={fix} />
          </Text>
        )}
        {waiver && <Waived waiver={waiver} />}
        <Source result={result} />
        {waiveIn && open && waiving && (
          <WaiverForm journey={waiveIn} result={result} onClose={() => setWaiving(false)} />
        )}
      </Stack>
    </li>
  );
}

const FIRST = 30;

export function Findings({ label, results, ...setting }: Setting & { label: string; results: Result[] }) {
  const [most, setMost] = useState(FIRST);
  return (
    <>
      <ul aria-label={label} className={classes.findings}>
        {results.slice(0, most).map((result) => (
          <Finding
            key={JSON.stringify([result.key, result.step, result.message])}
            result={result}
            {...setting}
          />
        ))}
      </ul>
      {results.length > most && (
        <Button size="xs" variant="default" mx="auto" onClick={() => setMost(most * 4)}>
          Show more
        </Button>
      )}
    </>
  );
}
