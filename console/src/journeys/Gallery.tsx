// A new journey starts as a campaign, from a starter, or from nothing.
import { IconLock } from '@tabler/icons-react';
import { useNavigate } from '@tanstack/react-router';
import { useState } from 'react';

import { useCan } from '../api/session';
import { usePublishedNames, useSaveDefinition } from '../definitions/hooks';
import { NameDialog } from '../definitions/NameDialog';
import { Cards, StartCard } from '../ui/Gallery';
import { Page } from '../ui/Page';
import { EmptyState } from '../ui/states';
import { type Starter, STARTERS } from './starters';

export function Gallery() {
  const canWrite = useCan('definitions:write');
  const [picked, setPicked] = useState<Starter>();
  const save = useSaveDefinition('journey');
  const navigate = useNavigate();
  // Among several, the choice is the person's.
  const channels = usePublishedNames('channel');
  const channel = channels.length === 1 ? (channels[0] ?? '') : '';
  const open = ({ name }: { name: string }) => void navigate({ to: '/journeys/$name', params: { name } });

  return (
    <Page
      title="New journey"
      parent={{ label: 'Journeys', to: '/journeys' }}
      description="Pick a starting point. You can change all of it, and nobody enters until you launch."
    >
      {canWrite ? (
        <Cards>
          {STARTERS.map((starter) => (
            <StartCard key={starter.id} {...starter} blank={!starter.id} onPick={() => setPicked(starter)} />
          ))}
        </Cards>
      ) : (
        <EmptyState icon={IconLock} color="gray" title="Only editors and admins make journeys">
          An admin can change your role.
        </EmptyState>
      )}
      {picked && (
        <NameDialog
          kind="journey"
          title={`New ${picked.id ? picked.title.toLowerCase() : 'journey'}`}
          action="Create draft"
          suggestion={picked.id}
          attempt={save}
          onSubmit={(name) =>
            save.mutate({ name, body: picked.body(channel), after: 0 }, { onSuccess: open })
          }
          onClose={() => setPicked(undefined)}
        />
      )}
    </Page>
  );
}
