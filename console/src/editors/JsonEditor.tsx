import { json } from '@codemirror/lang-json';

import { CodeEditor, type EditorProps } from './CodeEditor';

const language = json();

export function JsonEditor(props: EditorProps) {
  return <CodeEditor {...props} language={language} />;
}
