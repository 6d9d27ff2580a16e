import { acceptCompletion, autocompletion } from '@codemirror/autocomplete';
import { keymap } from '@codemirror/view';
import { useQuery } from '@tanstack/react-query';
import { useEffect, useMemo, useRef } from 'react';

import { api, unwrap } from '../api/client';
import { usePublishedNames } from '../definitions/hooks';
import { CodeEditor, type EditorProps } from './CodeEditor';
import { liquidCompletion, type Vocabulary } from './liquidCompletion';
import { liquidSyntax } from './liquidSyntax';

type LiquidEditorProps = EditorProps & Partial<Pick<Vocabulary, 'variables' | 'values'>>;

/** `variables` and `values` are for completion. */
export function LiquidEditor({ variables = [], values = [], ...props }: LiquidEditorProps) {
  const words = useQuery({
    queryKey: ['liquid'],
    queryFn: () => unwrap(api.GET('/liquid')),
    staleTime: Infinity,
  });
  const contentBlocks = usePublishedNames('content_block');

  // Read at each keystroke, so that new words do not reconfigure the editor and close its list.
  const vocabulary = useRef<Vocabulary>(null);
  useEffect(() => {
    vocabulary.current = { tags: [], filters: [], ...words.data, variables, values, contentBlocks };
  });
  const language = useMemo(
    () => [
      liquidSyntax,
      keymap.of([{ key: 'Tab', run: acceptCompletion }]),
      autocompletion({
        icons: false,
        override: [(context) => vocabulary.current && liquidCompletion(vocabulary.current)(context)],
      }),
    ],
    [],
  );
  return <CodeEditor {...props} language={language} />;
}
