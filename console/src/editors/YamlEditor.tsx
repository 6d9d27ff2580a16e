import { yaml } from '@codemirror/lang-yaml';
import { lineNumbers } from '@codemirror/view';

import { CodeEditor, type EditorProps } from './CodeEditor';

const language = [yaml(), lineNumbers()];

export function YamlEditor(props: EditorProps) {
  return <CodeEditor {...props} language={language} />;
}
