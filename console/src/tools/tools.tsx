import { Group } from '@mantine/core';
import { IconTool } from '@tabler/icons-react';

import { useDefinition } from '../definitions/hooks';
import type { Collection } from '../settings/collection';
import { CollectionList, DESCRIPTION } from '../settings/CollectionList';
import { ItemPage } from '../settings/ItemPage';
import { StateBadge } from '../ui/StateBadge';
import { NewToolFields, ToolFields } from './ToolFields';
import { ToolTrial } from './ToolTrial';
import { TYPES } from './types';

function Type({ name }: { name: string }) {
  const body = useDefinition('tool', name).data?.body;
  if (!body) return '–';
  return (
    <Group gap={8}>
      {TYPES[body.type].label}
      {body.supervised && (
        <StateBadge state="supervised" color="yellow">
          Supervised
        </StateBadge>
      )}
    </Group>
  );
}

const TOOLS: Collection<'tool'> = {
  kind: 'tool',
  noun: 'tool',
  path: '/tools',
  icon: IconTool,
  description: 'What agents can look up and do.',
  lesson:
    'Let an agent check an order in your own API, change a record or read a profile. Make a tool supervised, and each call waits for a colleague’s approval.',
  blank: { type: 'http' },
  suggestName: ({ type }) => TYPES[type].name,
  exampleName: 'order-status',
  fields:
    'description method url headers body credential parameters extract timeout catalog fields owner where limit attributes event source server only agent pinned unpinned'.split(
      ' ',
    ),
  NewFields: NewToolFields,
  Fields: ToolFields,
  Lead: ToolTrial,
  columns: [{ header: 'Type', cell: ({ name }) => <Type name={name} /> }, DESCRIPTION],
};

export const Tools = () => <CollectionList of={TOOLS} />;
export const Tool = () => <ItemPage of={TOOLS} />;
