// A new agent starts from a template, or from nothing.
import { Badge } from '@mantine/core';
import {
  IconArrowsSplit,
  IconCategory,
  IconFileDescription,
  IconLanguage,
  IconLock,
  IconMoodSmile,
  IconPencil,
  IconPlus,
  IconSparkles,
  type TablerIcon,
} from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import { useState } from 'react';

import { api, type Schemas, unwrap } from '../api/client';
import { useModels } from '../api/models';
import { useCan } from '../api/session';
import { useSaveDefinition } from '../definitions/hooks';
import { NameDialog } from '../definitions/NameDialog';
import { Cards, StartCard } from '../ui/Gallery';
import { Page } from '../ui/Page';
import { EmptyState, Loaded } from '../ui/states';
import { offerSample } from './preview/useSample';

type Template = Schemas['AgentTemplate'];

const BLANK: Template = {
  id: '',
  title: 'Blank agent',
  description: 'Write your own instructions, for any job.',
  needs_large_model: false,
  sample_input: {},
  body: { instructions: '' },
};

const ICONS: Record<string, TablerIcon> = {
  '': IconPlus,
  copywriter: IconPencil,
  'feedback-analyst': IconMoodSmile,
  'journey-router': IconArrowsSplit,
  'description-writer': IconFileDescription,
  categorizer: IconCategory,
  translator: IconLanguage,
};

function TemplateCard({ template, onPick }: { template: Template; onPick: () => void }) {
  const { id, title, description, needs_large_model } = template;
  const Icon = ICONS[id] ?? IconSparkles;
  const onSmallModel = useModels().data?.auto_is_built_in;
  return (
    <StartCard icon={Icon} title={title} description={description} blank={!id} onPick={onPick}>
      {id && onSmallModel && (
        <Badge component="span" color={needs_large_model ? 'gray' : 'green'}>
          {needs_large_model ? 'Best with a provider' : 'Suits the built-in model'}
        </Badge>
      )}
    </StartCard>
  );
}

function CreateDialog({ template, onClose }: { template: Template; onClose: () => void }) {
  const save = useSaveDefinition('agent');
  const navigate = useNavigate();
  const open = ({ name }: { name: string }) => {
    offerSample(name, template.sample_input);
    void navigate({ to: '/agents/$name', params: { name } });
  };
  return (
    <NameDialog
      kind="agent"
      title={`New ${template.id ? template.title.toLowerCase() : 'agent'}`}
      action="Create draft"
      suggestion={template.id}
      attempt={save}
      onSubmit={(name) => save.mutate({ name, body: template.body, after: 0 }, { onSuccess: open })}
      onClose={onClose}
    />
  );
}

export function Gallery() {
  const canWrite = useCan('definitions:write');
  const [picked, setPicked] = useState<Template>();
  const templates = useQuery({
    queryKey: ['agent-templates'],
    queryFn: () => unwrap(api.GET('/agent-templates')),
    staleTime: Infinity,
  });

  return (
    <Page
      title="New agent"
      parent={{ label: 'Agents', to: '/agents' }}
      description="Pick a starting point. You can change all of it, and nothing runs for real until you publish."
    >
      {canWrite ? (
        <Loaded query={templates}>
          {({ items }) => (
            <Cards>
              {[...items, BLANK].map((template) => (
                <TemplateCard key={template.id} template={template} onPick={() => setPicked(template)} />
              ))}
            </Cards>
          )}
        </Loaded>
      ) : (
        <EmptyState icon={IconLock} color="gray" title="Only editors and admins make agents">
          An admin can change your role.
        </EmptyState>
      )}
      {picked && <CreateDialog template={picked} onClose={() => setPicked(undefined)} />}
    </Page>
  );
}
