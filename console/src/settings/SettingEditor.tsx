// A setting's form, beside its versions and what uses it.
import { Alert, Button, Group, Stack, Tabs, Text } from '@mantine/core';
import { IconGitMerge, IconLock } from '@tabler/icons-react';
import type { ReactNode, SyntheticEvent } from 'react';

import formClasses from '../agents/form/form.module.css';
import { History } from '../definitions/History';
import type { Kind } from '../definitions/hooks';
import { scopeToWrite } from '../definitions/kinds';
import { UsedBy } from '../definitions/UsedBy';
import { notify } from '../ui/notify';
import { useSearchParams } from '../ui/search';
import { ErrorAlert } from '../ui/states';
import { useUnsavedGuard } from '../ui/unsaved';
import type { Tab } from './collection';
import { type Edits, unplaced } from './edits';
import classes from './settings.module.css';
import { SINGLE_KINDS } from './single';

interface EditorProps<K extends Kind> {
  kind: K;
  edits: Edits<K>;
  /** The parts of the body whose faults the form shows itself. */
  fields: string[];
  children: ReactNode;
}

function SettingForm<K extends Kind>({ kind, edits, fields, children }: EditorProps<K>) {
  const { saved, dirty, readOnly } = edits;
  const isDraft = saved !== undefined && saved.latest !== saved.published;
  const error = unplaced(edits, fields);
  const submit = async (event: SyntheticEvent) => {
    event.preventDefault();
    if (await edits.save()) notify('Saved. It applies from now on.');
  };

  return (
    <Stack component="form" onSubmit={(event) => void submit(event)}>
      {readOnly && saved?.state !== 'archived' && (
        <Group gap={6} c="dimmed">
          <IconLock size={14} aria-hidden />
          <Text>
            Only {scopeToWrite(kind) === 'settings:write' ? 'admins' : 'editors and admins'} can change this.
          </Text>
        </Group>
      )}
      <fieldset disabled={readOnly} className={formClasses.fieldset}>
        {children}
      </fieldset>
      {!readOnly && (dirty || isDraft) && (
        <Stack gap={8} className={classes.saveBar}>
          {edits.overtaken && (
            <Alert color="yellow" icon={<IconGitMerge size={16} />}>
              {saved?.updated_by} changed the same part while you were editing. If you save, yours is used,
              and theirs stays under Versions.
            </Alert>
          )}
          {!edits.overtaken && <ErrorAlert error={error} />}
          <Group gap={8}>
            <Text flex={1} c={edits.error ? 'red' : 'dimmed'}>
              {edits.error
                ? 'Nothing was saved.'
                : dirty
                  ? 'Unsaved changes'
                  : 'This is a draft, which nothing uses yet.'}
            </Text>
            {dirty && (
              <Button variant="default" onClick={edits.discard}>
                Discard
              </Button>
            )}
            <Button type="submit" loading={edits.saving}>
              {isDraft ? 'Save and publish' : 'Save'}
            </Button>
          </Group>
        </Stack>
      )}
    </Stack>
  );
}

/** No other definition can refer to these. */
const NEVER_USED: Kind[] = [...SINGLE_KINDS, 'single_sign_on', 'standard', 'test_set', 'event_stream'];

const FORM_TAB = { value: 'edit', label: 'Settings' };

/** `lead` goes above the form, and `own` are the tabs before the versions. */
export function SettingEditor<K extends Kind>({
  lead,
  own = [FORM_TAB],
  ...form
}: EditorProps<K> & { lead?: ReactNode; own?: Tab<K>[] }) {
  const [params, setParams] = useSearchParams();
  const { kind, edits } = form;
  const { saved } = edits;
  useUnsavedGuard(edits.dirty);

  const tabs = saved ? ['versions', ...(NEVER_USED.includes(kind) ? [] : ['used-by'])] : [];
  const first = own[0]?.value;
  return (
    <Tabs
      value={[...own.map(({ value }) => value), ...tabs].find((tab) => tab === params.tab) ?? first}
      onChange={(tab) => setParams({ tab: tab === first ? null : tab })}
      keepMounted={false}
    >
      <Tabs.List mb="md">
        {own.map(({ value, label }) => (
          <Tabs.Tab key={value} value={value}>
            {label}
          </Tabs.Tab>
        ))}
        <Tabs.Tab value="versions" disabled={!saved}>
          Versions
        </Tabs.Tab>
        {tabs.includes('used-by') && (
          <Tabs.Tab value="used-by">
            Used by{' '}
            <Text span inherit c="dimmed">
              {saved?.used_by.length}
            </Text>
          </Tabs.Tab>
        )}
      </Tabs.List>
      <Tabs.Panel value="edit">
        <Stack>
          {lead}
          <SettingForm {...form} />
        </Stack>
      </Tabs.Panel>
      {own.map(
        ({ value, Panel }) =>
          Panel && (
            <Tabs.Panel key={value} value={value}>
              <Stack>
                <Panel {...edits} />
              </Stack>
            </Tabs.Panel>
          ),
      )}
      <Tabs.Panel value="versions">
        <History kind={kind} name={edits.name} />
      </Tabs.Panel>
      <Tabs.Panel value="used-by">
        <UsedBy keys={saved?.used_by ?? []} />
      </Tabs.Panel>
    </Tabs>
  );
}
