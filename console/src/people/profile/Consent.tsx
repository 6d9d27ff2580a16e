// What a person has agreed to, on each medium and in each subscription group.
import { Stack, Switch } from '@mantine/core';
import { useMutation, useQueries } from '@tanstack/react-query';

import { api, type Schemas, unwrap } from '../../api/client';
import { useCan } from '../../api/session';
import { definitionQuery, usePublishedNames } from '../../definitions/hooks';
import { confirm } from '../../ui/confirm';
import { formatDate, sentence } from '../../ui/format';
import { Section } from '../../ui/Page';
import { changed, type Profile } from '../queries';
import { ADDRESSED, MEDIA, type Medium } from '../wording';

const NEEDS_OPT_IN: Medium[] = ['sms', 'whatsapp'];

interface TopicProps {
  profile: Profile;
  medium: Medium;
  group?: string;
}

function Topic({ profile, medium, group }: TopicProps) {
  const canWrite = useCan('people:write');
  const record = useMutation({
    mutationFn: (body: Schemas['ConsentChange']) =>
      changed(unwrap(api.PUT('/profiles/{id}/consent', { params: { path: { id: profile.id } }, body }))),
  });
  const choice = profile.consent.find(
    ({ topic }) => topic.medium === medium && (topic.group ?? undefined) === group,
  );
  const byDefault = !group && !NEEDS_OPT_IN.includes(medium);
  const label = group ?? MEDIA[medium];
  const standing = choice
    ? `${sentence(choice.state)} ${formatDate(choice.at)}: ${choice.how}`
    : byDefault
      ? 'Has not unsubscribed'
      : group
        ? 'Has not joined'
        : 'No opt-in is recorded';

  const turn = async (subscribed: boolean) => {
    const question = {
      title: `Has ${profile.label} agreed to ${label}?`,
      body: 'Record it only if they asked for it. It is saved under your name.',
      action: 'Record consent',
    };
    if (!subscribed || (await confirm(question))) record.mutate({ medium, group, subscribed });
  };
  return (
    <Switch
      ml={group ? 'lg' : 0}
      label={label}
      description={standing}
      disabled={!canWrite}
      checked={choice ? choice.state !== 'unsubscribed' : byDefault}
      onChange={(event) => void turn(event.currentTarget.checked)}
    />
  );
}

export function Consent({ profile }: { profile: Profile }) {
  const names = usePublishedNames('subscription_group');
  const groups = useQueries({ queries: names.map((name) => definitionQuery('subscription_group', name)) });
  const groupsOn = (medium: Medium) =>
    names.filter((_, index) => groups[index]?.data?.published_body?.medium === medium);
  const media = (Object.keys(MEDIA) as Medium[]).filter(
    (medium) =>
      ADDRESSED.includes(medium) ||
      groupsOn(medium).length > 0 ||
      profile.consent.some(({ topic }) => topic.medium === medium),
  );
  return (
    <Section title="Consent">
      <Stack gap="sm">
        {media.flatMap((medium) =>
          [undefined, ...groupsOn(medium)].map((group) => (
            <Topic key={`${medium} ${group ?? ''}`} profile={profile} medium={medium} group={group} />
          )),
        )}
      </Stack>
    </Section>
  );
}
