// A definition's versions, what each changed, and the way back to one.
import { Button, Group, SegmentedControl, Stack, Text, Title, UnstyledButton } from '@mantine/core';
import { IconHistory } from '@tabler/icons-react';
import { useState } from 'react';

import { useCan } from '../api/session';
import { formatDateTime } from '../ui/format';
import { notify } from '../ui/notify';
import { RelativeTime } from '../ui/RelativeTime';
import { useSearchParams } from '../ui/search';
import { StateBadge } from '../ui/StateBadge';
import { Loaded } from '../ui/states';
import { Diff } from './Diff';
import classes from './History.module.css';
import { type Kind, useDefinition, useRestore, useVersions } from './hooks';
import { scopeToWrite } from './kinds';

interface HistoryProps {
  kind: Kind;
  name: string;
  /** For a kind whose publishing needs a decision: takes an old body into the editor, and publishes nothing. */
  onReuse?: (body: Record<string, unknown>) => void;
}

export function History({ kind, name, onReuse }: HistoryProps) {
  const definition = useDefinition(kind, name).data;
  const versions = useVersions(kind, name);
  const restore = useRestore(kind, name);
  const canWrite = useCan(scopeToWrite(kind)) && definition?.state !== 'archived';
  const [params, setParams] = useSearchParams();
  const [against, setAgainst] = useState('previous');
  const published = definition?.published;

  const restoreVersion = (version: number) =>
    restore.mutate(version, {
      onSuccess(restored) {
        notify(`Version ${version} is restored, and published as version ${restored.published}.`);
        setParams({ version: null });
      },
    });

  return (
    <Loaded query={versions}>
      {(all) => {
        const shown = all.find(({ version }) => version === Number(params.version)) ?? all[0];
        if (!shown) return null;
        const comparable = published != null && published !== shown.version;
        const from = comparable && against === 'published' ? published : shown.version - 1;
        return (
          <div className={classes.history}>
            <div role="group" aria-label="Versions" className={classes.list}>
              {all.map(({ version, author, created_at }) => (
                <UnstyledButton
                  key={version}
                  className={classes.version}
                  aria-current={version === shown.version}
                  onClick={() => setParams({ version: String(version) })}
                >
                  <Group component="span" justify="space-between" gap={8}>
                    <Text span fw={500}>
                      Version {version}
                    </Text>
                    {version === published && <StateBadge state="published" />}
                    {version === definition?.latest && version !== published && <StateBadge state="draft" />}
                  </Group>
                  <Text span size="xs" c="dimmed">
                    {author} · <RelativeTime time={created_at} />
                  </Text>
                </UnstyledButton>
              ))}
            </div>
            <Stack gap="sm" className={classes.detail}>
              <Group justify="space-between" gap={8}>
                <div>
                  <Title order={2}>Version {shown.version}</Title>
                  <Text size="xs" c="dimmed">
                    Saved by {shown.author} on {formatDateTime(shown.created_at)}
                  </Text>
                </div>
                <Group gap={8}>
                  {comparable && (
                    <SegmentedControl
                      size="xs"
                      aria-label="Compare with"
                      value={against}
                      onChange={setAgainst}
                      data={[
                        { value: 'previous', label: 'What it changed' },
                        { value: 'published', label: 'Against published' },
                      ]}
                    />
                  )}
                  {canWrite && shown.version !== published && shown.version !== definition?.latest && (
                    <Button
                      size="xs"
                      variant="default"
                      leftSection={<IconHistory size={16} />}
                      loading={restore.isPending}
                      onClick={() => (onReuse ? onReuse(shown.body) : restoreVersion(shown.version))}
                    >
                      {onReuse ? 'Restore as a draft' : 'Restore and publish'}
                    </Button>
                  )}
                </Group>
              </Group>
              <Diff kind={kind} name={name} from={from} to={shown.version} />
            </Stack>
          </div>
        );
      }}
    </Loaded>
  );
}
