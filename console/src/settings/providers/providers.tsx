import { Text } from '@mantine/core';
import { IconPlugConnected } from '@tabler/icons-react';

import { useModels } from '../../api/models';
import type { Collection } from '../collection';
import { CollectionList } from '../CollectionList';
import { ItemPage } from '../ItemPage';
import classes from '../settings.module.css';
import { NewProviderFields, ProviderFields } from './ProviderFields';
import { ProviderTest } from './ProviderTest';
import { TYPES } from './types';

const useProvider = (name: string) => useModels().data?.providers.find((provider) => provider.name === name);

function Type({ name }: { name: string }) {
  const provider = useProvider(name);
  return provider ? TYPES[provider.type].label : '–';
}

function Address({ name }: { name: string }) {
  return (
    <Text c="dimmed" className={classes.wrap}>
      {useProvider(name)?.address ?? '–'}
    </Text>
  );
}

const PROVIDERS: Collection<'provider'> = {
  kind: 'provider',
  noun: 'provider',
  path: '/settings/providers',
  icon: IconPlugConnected,
  description:
    'Services that answer model calls. An agent’s input goes to the provider of its model, and to no other.',
  lesson:
    'The built-in model needs no key, and suits sorting and labelling. For better writing, connect OpenAI, Anthropic, Gemini or a server of your own.',
  blank: { type: 'openai' },
  suggestName: ({ type }) => TYPES[type].name,
  exampleName: 'openai',
  fields: ['base_url', 'max_concurrency', 'requests_per_minute', 'tokens_per_minute'],
  NewFields: NewProviderFields,
  Fields: ProviderFields,
  Lead: ProviderTest,
  columns: [
    { header: 'Type', cell: ({ name }) => <Type name={name} /> },
    { header: 'Address', from: 'sm', cell: ({ name }) => <Address name={name} /> },
  ],
};

export const Providers = () => <CollectionList of={PROVIDERS} />;
export const Provider = () => <ItemPage of={PROVIDERS} />;
