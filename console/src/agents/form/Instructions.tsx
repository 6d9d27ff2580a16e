import { Button, Menu } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { IconChevronDown } from '@tabler/icons-react';
import { useRef } from 'react';

import { usePublishedNames } from '../../definitions/hooks';
import { problemsAt } from '../../definitions/problems';
import type { EditorHandle } from '../../editors/CodeEditor';
import { contentBlockPath, inputPath } from '../../editors/liquidCompletion';
import { LiquidEditor } from '../../editors/LiquidEditor';
import { MenuLink } from '../../ui/links';
import { Section } from '../../ui/Page';
import type { Form } from './form';
import { LookupDialog } from './LookupDialog';
import { ThriftNote } from './ThriftNote';

export function Instructions({
  body,
  change,
  problems,
  readOnly,
  variables,
  note,
}: Form & { note?: string | null }) {
  const editor = useRef<EditorHandle>(null);
  const blocks = usePublishedNames('content_block');
  const [lookingUp, lookup] = useDisclosure();
  const insert = (text: string) => editor.current?.insert(text);
  const item = (name: string, path: string) => (
    <Menu.Item key={path} onClick={() => insert(`{{ ${path} }}`)}>
      {name}
    </Menu.Item>
  );

  const menu = (
    <Menu width={240} returnFocus={false}>
      <Menu.Target>
        <Button size="xs" variant="default" rightSection={<IconChevronDown size={14} />}>
          Insert
        </Button>
      </Menu.Target>
      <Menu.Dropdown mah={360} style={{ overflowY: 'auto' }}>
        <Menu.Item onClick={lookup.open}>Catalog look-up…</Menu.Item>
        {variables.length > 0 && <Menu.Label>Inputs</Menu.Label>}
        {variables.map((name) => item(name, inputPath(name)))}
        <Menu.Label>Content blocks</Menu.Label>
        {blocks.map((name) => item(name, contentBlockPath(name)))}
        {blocks.length === 0 && <MenuLink to="/settings/content-blocks">Write the first one…</MenuLink>}
      </Menu.Dropdown>
    </Menu>
  );

  return (
    <Section
      title="Instructions"
      description="Say what to do, as you would to a new colleague. Type {{ to put in a value."
      actions={!readOnly && menu}
    >
      <LiquidEditor
        ref={editor}
        label="Instructions"
        hideLabel
        minLines={8}
        placeholder="For example: Decide whether this customer review needs a reply from our team."
        value={body.instructions}
        onChange={(instructions) => change({ instructions })}
        // An empty editor is an invitation, not yet a mistake.
        problems={body.instructions ? problemsAt(problems, 'instructions') : []}
        variables={variables}
        readOnly={readOnly}
      />
      <ThriftNote label="Prefix cache" note={note} />
      {lookingUp && <LookupDialog variables={variables} onInsert={insert} onClose={lookup.close} />}
    </Section>
  );
}
