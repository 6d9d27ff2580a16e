// How many, how much, and what becomes of those who are waiting: all before anything starts.
import { Alert, Button, Group, Modal, Radio, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import { IconAlertCircle, IconAlertTriangle } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';

import { api, type Schemas, unwrap } from '../../api/client';
import { Diff } from '../../definitions/Diff';
import { usePublish, useSaveDefinition } from '../../definitions/hooks';
import { formatSize } from '../../people/AudienceSize';
import { LaunchChecks } from '../../standards/JourneyChecks';
import { useChecks } from '../../standards/queries';
import { errorMessage, formatMoney, formatNumber, plural, sentence } from '../../ui/format';
import { notify } from '../../ui/notify';
import { Stat } from '../../ui/Page';
import { ErrorAlert, Loaded, ProblemList } from '../../ui/states';
import { Facts } from '../../ui/values';
import { type Journey, type JourneyBody, statusOf, type Trigger } from '../journey';
import { byStepName, spanText, triggerText } from '../wording';

type Estimate = Schemas['JourneyEstimate'];
type Waiting = NonNullable<JourneyBody['waiting']>;

const people = (count: number) => plural(count, 'person', 'people');
const spend = ({ cost, credits }: Pick<Estimate, 'cost' | 'credits'>) =>
  cost ? `${formatMoney(cost)} (${plural(credits, 'credit')})` : plural(credits, 'credit');

function Reach({ body, estimate }: { body: JourneyBody; estimate: Estimate }) {
  const { audience, agents, cost, credits } = estimate;
  const { entry, reentry, caps } = body;
  const limits = [
    caps?.per_day != null && `${formatNumber(caps.per_day)} a day`,
    caps?.total != null && `${formatNumber(caps.total)} in all`,
  ].filter(Boolean);
  const basis = `If each enters, and meets every agent once${cost === null ? '. A model has no price set' : ''}`;
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <Stat
          label="Audience"
          value={`${formatSize(audience)} ${audience.people === 1 ? 'person' : 'people'}`}
          hint={`${entry.type === 'schedule' ? 'Match' : 'Could enter'} now, of ${formatNumber(audience.of)} in all`}
        />
        <Stat
          label="Estimated agent cost"
          value={agents.length === 0 ? 'Nothing' : cost ? formatMoney(cost) : plural(credits, 'credit')}
          hint={agents.length === 0 ? 'No step asks an agent' : basis}
        />
      </SimpleGrid>
      <Facts
        items={[
          ['They enter', triggerText(entry)],
          [
            'How often',
            !reentry ? 'Once each' : reentry.after ? `Again after ${spanText(reentry.after)}` : 'Every time',
          ],
          limits.length > 0 && ['At most', limits.join(', and ')],
          ...agents.map((agent): [string, string] => [
            sentence(agent.step),
            `${spend(agent)} a person, with ${agent.agent}`,
          ]),
        ]}
      />
    </>
  );
}

function WaitingChoice({
  estimate,
  value,
  onChange,
}: {
  estimate: Estimate;
  value: Waiting;
  onChange: (choice: Waiting) => void;
}) {
  const { waiting, stranded } = estimate;
  return (
    <>
      <Radio.Group
        label={`${people(waiting)} ${waiting === 1 ? 'is' : 'are'} in the journey now`}
        value={value}
        onChange={(choice) => onChange(choice as Waiting)}
      >
        <Stack gap={8} mt={4}>
          <Radio
            value="move"
            label="Move them to this version"
            description="They carry on from the step that they are at. Nobody repeats one."
          />
          <Radio
            value="keep"
            label="Let them finish the version that they are on"
            description="Only those who enter from now on get the changes."
          />
        </Stack>
      </Radio.Group>
      {value === 'move' && stranded > 0 && (
        <Alert color="yellow" role="note" icon={<IconAlertTriangle size={16} />}>
          {people(stranded)} {stranded === 1 ? 'is' : 'are'} at a step that this version lacks. They finish
          any wait, and go on at the next step that it has.
        </Alert>
      )}
    </>
  );
}

interface PublishDialogProps {
  /** As it was when the dialog opened, so that what is published is what was shown. */
  journey: Journey;
  onClose: () => void;
  /** Its whole audience is entering now. */
  onSent: () => void;
}

const isAtOnce = (entry?: Trigger) => entry?.type === 'schedule' && !entry.at;

export function PublishDialog({ journey, onClose, onSent }: PublishDialogProps) {
  const { name, body, latest, published, problems } = journey;
  const status = statusOf(journey);
  const launching = status === 'draft';
  const sending = isAtOnce(body.entry) && (launching || !isAtOnce(journey.published_body?.entry));
  // A choice that was made for the last version is not this one's.
  const typed = body.waiting === journey.published_body?.waiting ? undefined : body.waiting;
  const [waiting, setWaiting] = useState<Waiting>(typed ?? 'move');
  const publish = usePublish('journey', name);
  const save = useSaveDefinition('journey');
  const { data: report, isPending: isChecking } = useChecks({ name, body });
  const estimate = useQuery({
    queryKey: ['journey-estimate', name, latest],
    enabled: problems.length === 0,
    gcTime: 0,
    queryFn: () =>
      unwrap(api.POST('/journeys/{name}/estimate', { params: { path: { name } }, body: { body } })),
  });

  const onSuccess = () => {
    if (sending) onSent();
    notify(launching ? `${name} is live.` : 'Your changes are published.');
    onClose();
  };
  const go = () => {
    // A restored version may be from before the launch, and must not undo it.
    const state = launching || body.state !== 'paused' ? 'live' : body.state;
    if (state === body.state && waiting === (body.waiting ?? 'move')) publish.mutate(latest, { onSuccess });
    else
      save.mutate({ name, body: { ...body, state, waiting }, after: latest, publish: true }, { onSuccess });
  };

  return (
    <Modal
      opened
      onClose={onClose}
      title={launching ? `Launch ${name}` : `Publish changes to ${name}`}
      size="lg"
    >
      <Stack gap="md">
        {problems.length > 0 ? (
          <Alert
            color="red"
            icon={<IconAlertCircle size={16} />}
            title="The draft is saved, but fix this first"
          >
            <ProblemList problems={byStepName(problems, body)} />
          </Alert>
        ) : (
          <Loaded query={estimate}>
            {(figures) => (
              <>
                {report && <LaunchChecks journey={{ name, body }} report={report} onLeave={onClose} />}
                <Reach body={body} estimate={figures} />
                {figures.warnings.map((warning) => (
                  <Alert key={warning} color="yellow" role="note" icon={<IconAlertTriangle size={16} />}>
                    {errorMessage(warning)}.
                  </Alert>
                ))}
                {figures.waiting > 0 && (
                  <WaitingChoice estimate={figures} value={waiting} onChange={setWaiting} />
                )}
              </>
            )}
          </Loaded>
        )}
        {published != null && published !== latest && (
          <Stack gap={8}>
            <Title order={3}>What changes from version {published}</Title>
            <Diff kind="journey" name={name} from={published} to={latest} />
          </Stack>
        )}
        {status === 'paused' && <Text c="dimmed">The journey stays paused until you resume it.</Text>}
        <ErrorAlert error={publish.error ?? save.error} />
        <Group justify="flex-end" gap={8}>
          <Button variant="default" onClick={onClose}>
            Keep as a draft
          </Button>
          <Button
            disabled={!estimate.data || isChecking || report?.blocks_launch}
            loading={publish.isPending || save.isPending}
            onClick={go}
          >
            {sending ? 'Send now' : launching ? 'Launch' : 'Publish'}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
