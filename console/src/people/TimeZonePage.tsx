import { Select } from '@mantine/core';

import { errorAt } from '../definitions/problems';
import type { Form } from '../settings/edits';
import { SinglePage } from '../settings/SinglePage';
import { Section } from '../ui/Page';
import { TIME_ZONES } from './wording';

function Fields({ body, change, problems }: Form<'workspace'>) {
  const zone = body.time_zone ?? 'UTC';
  return (
    <Section title="The workspace’s time zone">
      <Select
        label="Time zone"
        description="For people whose profile has none."
        searchable
        allowDeselect={false}
        nothingFoundMessage="No zone has that name"
        data={[...new Set([...TIME_ZONES, zone])]}
        value={zone}
        error={errorAt(problems, 'time_zone')}
        onFocus={(event) => event.currentTarget.select()}
        onChange={(picked) => change({ time_zone: picked && picked !== 'UTC' ? picked : undefined })}
      />
    </Section>
  );
}

export function TimeZonePage() {
  return (
    <SinglePage
      kind="workspace"
      title="Time zone"
      description="Schedules, delays and quiet hours follow each person’s own time."
      fields={['time_zone']}
      Fields={Fields}
    />
  );
}
