import { Input, TextInput } from '@mantine/core';
import { IconBlockquote } from '@tabler/icons-react';

import { unlessEmpty } from '../agents/agent';
import { useCheck } from '../definitions/hooks';
import { errorAt, problemsAt } from '../definitions/problems';
import { contentBlockPath } from '../editors/liquidCompletion';
import { LiquidEditor } from '../editors/LiquidEditor';
import { Section } from '../ui/Page';
import { TextView } from '../ui/values';
import type { Collection } from './collection';
import { CollectionList } from './CollectionList';
import type { Form } from './edits';
import { ItemPage } from './ItemPage';

function Content({ saved, body, change, problems, readOnly }: Form<'content_block'>) {
  // A name that is still being typed would hide the content's faults behind its own.
  const found = useCheck('content_block', saved?.name ?? 'unnamed', body);
  return (
    <>
      <TextInput
        label="Description"
        placeholder="What it says, for whoever picks it"
        value={body.description ?? ''}
        error={errorAt(problems, 'description')}
        onChange={(event) => change({ description: unlessEmpty(event.currentTarget.value) })}
      />
      <LiquidEditor
        label="Content"
        description="Text with Liquid. It sees the same input as the agent that includes it."
        placeholder="Returns are free for {{ input.days | default: 30 }} days."
        minLines={8}
        value={body.content}
        problems={problemsAt(problems.length > 0 ? problems : found, 'content')}
        readOnly={readOnly}
        onChange={(content) => change({ content })}
      />
    </>
  );
}

function Usage({ name }: { name: string }) {
  return (
    <Input.Wrapper label="To include it, write this in an agent’s instructions" labelElement="div">
      <TextView label="How to include it" text={`{{${contentBlockPath(name)}}}`} mono />
    </Input.Wrapper>
  );
}

const CONTENT_BLOCKS: Collection<'content_block'> = {
  kind: 'content_block',
  noun: 'content block',
  path: '/settings/content-blocks',
  icon: IconBlockquote,
  description: 'Text that many agents include, kept in one place.',
  lesson:
    'Write your returns policy or size guide once, and insert it in any agent’s instructions. A change here reaches them all.',
  blank: { content: '' },
  exampleName: 'returns',
  fields: ['description', 'content'],
  NewFields: ({ nameField, ...form }) => (
    <>
      {nameField}
      <Content {...form} />
    </>
  ),
  Lead: Usage,
  Fields: (form) => (
    <Section title="Block">
      <Content {...form} />
    </Section>
  ),
};

export const ContentBlocks = () => <CollectionList of={CONTENT_BLOCKS} />;
export const ContentBlock = () => <ItemPage of={CONTENT_BLOCKS} />;
