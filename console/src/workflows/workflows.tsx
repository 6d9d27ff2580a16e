import { IconListNumbers } from '@tabler/icons-react';

import { useDefinition } from '../definitions/hooks';
import type { Collection } from '../settings/collection';
import { CollectionList } from '../settings/CollectionList';
import { ItemPage } from '../settings/ItemPage';
import { StateBadge } from '../ui/StateBadge';
import { FIGURES, Totals } from './figures';
import { Preview } from './Preview';
import { NewWorkflowFields, WorkflowFields } from './WorkflowFields';

function State({ name }: { name: string }) {
  const saved = useDefinition('workflow', name).data;
  const body = saved?.state === 'archived' ? undefined : saved?.published_body;
  return body ? <StateBadge state={body.state ?? 'active'} /> : '–';
}

const WORKFLOWS: Collection<'workflow'> = {
  kind: 'workflow',
  noun: 'workflow',
  path: '/workflows',
  icon: IconListNumbers,
  description: 'The tasks that customers get done by chatting with an agent.',
  lesson:
    'Describe a task, such as tracking an order, as a few steps with their tools. The agent picks it when a customer asks, on the web, SMS or WhatsApp.',
  blank: { state: 'draft', purpose: '', steps: [{ instructions: '' }] },
  exampleName: 'track-order',
  fields: ['purpose', 'channels', 'segments', 'steps', 'attributes'],
  NewFields: NewWorkflowFields,
  Fields: WorkflowFields,
  Aside: Preview,
  Overview: Totals,
  columns: [{ header: 'State', cell: ({ name }) => <State name={name} /> }, ...FIGURES],
};

export const Workflows = () => <CollectionList of={WORKFLOWS} />;
export const Workflow = () => <ItemPage of={WORKFLOWS} />;
