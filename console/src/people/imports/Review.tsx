// What a file of people holds and would change, beside the settings that it is read with.
import { Alert, Button, Checkbox, Group, Loader, Stack, Text, TextInput } from '@mantine/core';
import { IconAlertCircle, IconInfoCircle } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';

import { api, unwrap } from '../../api/client';
import { refresh } from '../../api/live';
import { useCan } from '../../api/session';
import classes from '../../catalogs/catalogs.module.css';
import { Reading } from '../../catalogs/imports/Reading';
import { Tally } from '../../catalogs/Tally';
import { capitalize, formatNumber, plural } from '../../ui/format';
import { Section } from '../../ui/Page';
import { ErrorAlert, Loading } from '../../ui/states';
import {
  at,
  type Import,
  PATH,
  type Report,
  type Settings,
  type SettingsForm,
  useChangeSettings,
  useCommit,
} from './imports';
import { Mapping } from './Mapping';
import { Faults, Sample } from './Preview';

function Summary({ upload, report, reading }: { upload: Import; report: Report | null; reading: boolean }) {
  const canWrite = useCan('people:write');
  const navigate = useNavigate();
  const commit = useCommit(upload);
  const discard = useMutation({
    async mutationFn() {
      await navigate({ to: '/people', replace: true });
      await unwrap(api.DELETE(PATH, { params: at(upload.id) }));
      await refresh('people');
    },
  });
  return (
    <Section
      title="What it changes"
      description="Nobody is resubscribed, and a blank leaves a value as it is."
    >
      {report && (
        <Tally
          label="Rows"
          lines={[
            { label: 'New people', count: report.added, color: 'green', always: true },
            { label: 'Updated', count: report.updated, color: 'blue', always: true },
            { label: 'Rejected', count: report.rejected, color: 'yellow' },
          ]}
        />
      )}
      {reading && (
        <Group gap={8} role="status" aria-label="Loading">
          <Loader size={14} />
          <Text c="dimmed">
            Reading the file{upload.rows > 0 ? `: ${formatNumber(upload.rows)} rows` : '…'}
          </Text>
        </Group>
      )}
      <ErrorAlert error={commit.error} />
      {canWrite && (
        <Group gap={8}>
          <Button
            flex={1}
            disabled={reading || !report}
            loading={commit.isPending}
            onClick={() => commit.mutate()}
          >
            Import {report && plural(report.added + report.updated, 'row')}
          </Button>
          <Button variant="default" onClick={() => discard.mutate()}>
            Discard
          </Button>
        </Group>
      )}
    </Section>
  );
}

function Options({ report, settings, disabled, onChange }: SettingsForm & { report: Report }) {
  const chooseCountry = (typed: string) => {
    if (typed.trim() !== (settings.country ?? '')) onChange({ country: typed.trim() || undefined });
  };
  return (
    <Section title="Options">
      {report.nulls > 0 && (
        <Checkbox
          label="Take NULL as blank"
          description={`It is in ${plural(report.nulls, 'cell')}.`}
          disabled={disabled}
          checked={!settings.keep_null}
          onChange={(event) => onChange({ keep_null: !event.currentTarget.checked })}
        />
      )}
      <Checkbox
        label="Start journeys"
        description="People whom this puts in a segment enter its journeys, and may get messages."
        disabled={disabled}
        checked={settings.start_journeys ?? false}
        onChange={(event) => onChange({ start_journeys: event.currentTarget.checked })}
      />
      {report.columns.some(({ target }) => target === 'phone') && (
        <TextInput
          size="xs"
          label="Country of phone numbers"
          description="For numbers with no country code, in rows with no country."
          placeholder="Such as US or France"
          disabled={disabled}
          defaultValue={settings.country ?? ''}
          onBlur={(event) => chooseCountry(event.currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && chooseCountry(event.currentTarget.value)}
        />
      )}
    </Section>
  );
}

export function Review({ upload }: { upload: Import }) {
  const canWrite = useCan('people:write');
  const change = useChangeSettings(upload);
  const settings = change.isPending ? change.variables : upload.settings;
  const reading = change.isPending || upload.state === 'reading';
  const form = {
    settings,
    disabled: !canWrite,
    onChange: (changes: Settings) => change.mutate({ ...settings, ...changes }),
  };
  // The last report's columns stay up while the file is read again, and if that fails.
  const { report } = upload;
  const current = upload.state === 'failed' ? null : report;

  return (
    <div className={classes.split}>
      <Stack gap="md" aria-busy={reading}>
        <ErrorAlert error={change.error} />
        {upload.state === 'failed' && (
          <Alert
            color="red"
            title="The file cannot be imported as it is"
            icon={<IconAlertCircle size={16} />}
          >
            {capitalize(upload.error ?? '')}
          </Alert>
        )}
        {current && current.notes.length > 0 && (
          <Alert color="blue" role="note" icon={<IconInfoCircle size={16} />}>
            {current.notes.map((note) => (
              <Text key={note}>{capitalize(note)}</Text>
            ))}
          </Alert>
        )}
        {report ? <Mapping report={report} {...form} /> : reading && <Loading rows={8} />}
        {current && <Sample report={current} />}
        {current && <Faults report={current} />}
      </Stack>
      <Stack gap="md">
        <Summary upload={upload} report={current} reading={reading} />
        {report && <Options report={report} {...form} />}
        <Reading
          file={upload.file}
          settings={settings.reading ?? {}}
          disabled={!canWrite}
          // Read another way, the file may have other columns.
          onChange={(changes) => {
            const keepsColumns = 'decimal' in changes || 'date_order' in changes;
            form.onChange({
              reading: { ...settings.reading, ...changes },
              ...(!keepsColumns && { columns: {} }),
            });
          }}
        />
      </Stack>
    </div>
  );
}
