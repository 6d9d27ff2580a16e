// One case of a test, with each side's answer or conversation and its grades.
import { ActionIcon, Divider, Drawer, Group, SimpleGrid, Stack, Text } from '@mantine/core';
import { IconChevronDown, IconChevronUp } from '@tabler/icons-react';

import { formatPrice } from '../../catalogs/Tally';
import { formatDuration } from '../../ui/format';
import { TextLink } from '../../ui/links';
import { Section } from '../../ui/Page';
import { StateBadge } from '../../ui/StateBadge';
import { Loaded } from '../../ui/states';
import { ValueView } from '../../ui/values';
import { useResult } from '../queries';
import { type Attempt, isSimulation, sideNames, type Test } from '../wording';
import { Grades, type Where } from './Grades';
import { Calls, Transcript } from './Transcript';

function Labelled({ label, value }: { label: string; value: unknown }) {
  return (
    <Stack gap={4} miw={0}>
      <Text size="xs" c="dimmed">
        {label}
      </Text>
      <ValueView label={label} value={value} maxHeight={220} />
    </Stack>
  );
}

function Side({ test, attempt, where }: { test: Test; attempt: Attempt; where: Where }) {
  const { status, output, run, duration_ms, usage, grades, calls, transcript } = attempt;
  const name = sideNames(test)[Number(where.side)] ?? '';
  return (
    <Section
      title={name}
      description={run && `${formatDuration(duration_ms)} · ${formatPrice(usage)}`}
      actions={<StateBadge state={status} />}
    >
      {transcript.length === 0 && output != null && <ValueView label={`Answer of ${name}`} value={output} />}
      {transcript.length === 0 && <Calls calls={calls} />}
      <Grades grades={grades} where={where} />
      {transcript.length > 0 && (
        <>
          <Divider />
          <Transcript agent={test.agent} lines={transcript} />
        </>
      )}
      {attempt.chat && (
        <TextLink to="/chats/$id" params={{ id: attempt.chat }} size="xs">
          Open the chat
        </TextLink>
      )}
      {run && (
        <TextLink to="/logs/$id" params={{ id: run }} size="xs">
          Open run {run} in the logs
        </TextLink>
      )}
    </Section>
  );
}

interface ResultDrawerProps {
  test: Test;
  place: number;
  /** The places of the cases that the page lists. */
  listed: number[];
  /** Without a place, closes it. */
  onOpen: (place?: number) => void;
}

export function ResultDrawer({ test, place, listed, onOpen }: ResultDrawerProps) {
  const query = useResult(test.id, place);
  const previous = listed.findLast((other) => other < place);
  const next = listed.find((other) => other > place);
  return (
    <Drawer
      opened
      size={test.sides.length > 1 ? 1040 : 640}
      title={query.data?.case.name ?? `Case ${place}`}
      onClose={() => onOpen()}
    >
      <Stack>
        <Group gap={4}>
          <ActionIcon
            variant="default"
            aria-label="Previous case"
            disabled={!previous}
            onClick={() => onOpen(previous)}
          >
            <IconChevronUp size={16} />
          </ActionIcon>
          <ActionIcon variant="default" aria-label="Next case" disabled={!next} onClick={() => onOpen(next)}>
            <IconChevronDown size={16} />
          </ActionIcon>
          <Text size="xs" c="dimmed" ml={4}>
            {place} of {test.cases}
          </Text>
        </Group>
        <Loaded query={query}>
          {({ case: one, sides }) => (
            <>
              <SimpleGrid cols={{ base: 1, sm: one.expected == null ? 1 : 2 }}>
                {isSimulation(one) ? (
                  <Labelled label="Scenario" value={one.scenario} />
                ) : (
                  <Labelled label="Given" value={one.input ?? {}} />
                )}
                {one.expected != null && <Labelled label="It should answer" value={one.expected} />}
              </SimpleGrid>
              <SimpleGrid key={place} cols={{ base: 1, sm: sides.length }}>
                {sides.map((attempt, side) => (
                  <Side
                    key={side}
                    test={test}
                    attempt={attempt}
                    where={{ id: test.id, place: String(place), side: String(side) }}
                  />
                ))}
              </SimpleGrid>
            </>
          )}
        </Loaded>
      </Stack>
    </Drawer>
  );
}
