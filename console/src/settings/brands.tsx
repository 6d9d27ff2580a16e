import { TagsInput, Textarea } from '@mantine/core';
import { IconPalette } from '@tabler/icons-react';

import { unlessEmpty } from '../agents/agent';
import { useMirror } from '../agents/form/mirror';
import { errorAt } from '../definitions/problems';
import { Section } from '../ui/Page';
import type { Collection } from './collection';
import { CollectionList } from './CollectionList';
import type { Form } from './edits';
import { ItemPage } from './ItemPage';

const lines = (text: string) => text.split('\n').flatMap((line) => line.trim() || []);

function Guidelines({ body, change, problems }: Form<'brand'>) {
  const [rules, typeRules] = useMirror(
    body.rules,
    (value) => change({ rules: value }),
    (value) => value?.join('\n') ?? '',
    (text) => unlessEmpty(lines(text)),
  );
  const prose = (key: 'description' | 'voice') => ({
    autosize: true,
    minRows: 2,
    value: body[key] ?? '',
    error: errorAt(problems, key),
    onChange: (event: { currentTarget: { value: string } }) =>
      change({ [key]: unlessEmpty(event.currentTarget.value) }),
  });
  return (
    <>
      <Textarea
        label="Who you are"
        placeholder="An outdoor shop for people who walk at weekends."
        {...prose('description')}
      />
      <Textarea
        label="Voice"
        placeholder="Plain and warm. Short sentences, and no exclamation marks."
        {...prose('voice')}
      />
      <Textarea
        label="Rules"
        description="One on each line."
        placeholder="Never promise a delivery date."
        autosize
        minRows={3}
        value={rules}
        error={errorAt(problems, 'rules')}
        onChange={(event) => typeRules(event.currentTarget.value)}
      />
      <TagsInput
        label="Forbidden words"
        description="The model is told to avoid them. An answer that has one gets one repair, and then fails."
        placeholder="Type a word, then Enter"
        value={body.forbidden_words ?? []}
        error={errorAt(problems, 'forbidden_words')}
        onChange={(words) => change({ forbidden_words: unlessEmpty(words) })}
      />
    </>
  );
}

const BRANDS: Collection<'brand'> = {
  kind: 'brand',
  noun: 'brand',
  path: '/settings/brands',
  icon: IconPalette,
  description: 'Guidelines that an agent reads before its own instructions.',
  lesson:
    'Describe your voice and your rules once. Each agent that picks the brand follows them, and follows every change.',
  blank: {},
  exampleName: 'our-shop',
  fields: ['description', 'voice', 'rules', 'forbidden_words'],
  NewFields: ({ nameField, ...form }) => (
    <>
      {nameField}
      <Guidelines {...form} />
    </>
  ),
  Fields: (form) => (
    <Section
      title="Guidelines"
      description="Plain text, sent ahead of the instructions of each agent with this brand."
    >
      <Guidelines {...form} />
    </Section>
  ),
};

export const Brands = () => <CollectionList of={BRANDS} />;
export const Brand = () => <ItemPage of={BRANDS} />;
