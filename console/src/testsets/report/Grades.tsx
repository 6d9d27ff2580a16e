// How an answer was graded, and a person's last word on what a model graded.
import { Button, Group, Stack, Text, TextInput } from '@mantine/core';
import {
  IconCircleCheck,
  IconCircleDashed,
  IconCircleMinus,
  IconCircleX,
  IconHelpCircle,
} from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';

import { api, type Schemas, unwrap } from '../../api/client';
import { useCan } from '../../api/session';
import { capitalize, errorMessage, sentence } from '../../ui/format';
import { RelativeTime } from '../../ui/RelativeTime';
import { reread } from '../queries';
import classes from '../testsets.module.css';
import type { Attempt } from '../wording';

type Grade = Schemas['TestGrade'];
type Ruling = 'passed' | 'failed';

const MARKS = {
  passed: [IconCircleCheck, 'green'],
  failed: [IconCircleX, 'red'],
  inconclusive: [IconHelpCircle, 'yellow'],
  pending: [IconCircleDashed, 'dimmed'],
  cancelled: [IconCircleMinus, 'dimmed'],
} as const;

export function Mark({ status }: { status: Attempt['status'] }) {
  const [Icon, color] = MARKS[status];
  return (
    <Text component="span" c={color} lh={0} flex="none">
      <Icon size={16} role="img" aria-label={sentence(status)} />
    </Text>
  );
}

/** One side's attempt at one case. */
export interface Where {
  id: string;
  place: string;
  side: string;
}

function Overrule({ grade, path }: { grade: Grade; path: Where & { index: string } }) {
  const [note, setNote] = useState<string>();
  const overrule = useMutation({
    mutationFn: (status: Ruling | null) =>
      unwrap(
        api.PUT('/tests/{id}/results/{place}/sides/{side}/grades/{index}', {
          params: { path },
          body: { status, note: note?.trim() || undefined },
        }),
      ),
    onSuccess: () => reread().then(() => setNote(undefined)),
  });
  const small = {
    size: 'compact-xs',
    variant: 'default',
    w: 'fit-content',
    disabled: overrule.isPending,
  } as const;

  if (note === undefined) {
    return (
      <Button {...small} onClick={() => (grade.overruled ? overrule.mutate(null) : setNote(''))}>
        {grade.overruled ? 'Go back to the model’s grade' : 'Overrule…'}
      </Button>
    );
  }
  return (
    <Stack gap={6}>
      <TextInput
        size="xs"
        aria-label="Why"
        placeholder="Why, for your colleagues"
        autoFocus
        value={note}
        onChange={(event) => setNote(event.currentTarget.value)}
      />
      <Group gap={6}>
        {(['passed', 'failed'] as const)
          .filter((status) => status !== grade.status)
          .map((status) => (
            <Button key={status} {...small} variant="filled" onClick={() => overrule.mutate(status)}>
              Mark as {status}
            </Button>
          ))}
        <Button {...small} onClick={() => setNote(undefined)}>
          Cancel
        </Button>
      </Group>
    </Stack>
  );
}

export function Grades({ grades, where }: { grades: Grade[]; where: Where }) {
  const canOverrule = useCan('definitions:write');
  return (
    <ul aria-label="Grades" className={classes.grades}>
      {grades.map((grade, index) => {
        const { kind, about, status, reason, overruled } = grade;
        return (
          <Group component="li" key={index} gap={8} wrap="nowrap" align="flex-start">
            <Group h={20} flex="none">
              <Mark status={overruled?.status ?? status} />
            </Group>
            <Stack gap={4} flex={1} miw={0}>
              <div>
                <Text fw={500}>{kind === 'expected' ? about : capitalize(about)}</Text>
                <Text size="xs" c="dimmed">
                  {kind === 'rubric' && `The model says ${status}. `}
                  {reason && errorMessage(reason)}
                </Text>
                {overruled && (
                  <Text size="xs">
                    <b>
                      Marked as {overruled.status} by {overruled.by}
                    </b>
                    , <RelativeTime time={overruled.at} />
                    {overruled.note && `: ${overruled.note}`}
                  </Text>
                )}
              </div>
              {kind === 'rubric' && canOverrule && (
                <Overrule grade={grade} path={{ ...where, index: String(index) }} />
              )}
            </Stack>
          </Group>
        );
      })}
    </ul>
  );
}
