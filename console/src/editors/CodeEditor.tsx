// CodeMirror as a form field: a label, a value, and problems at their line and column.
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { setDiagnostics } from '@codemirror/lint';
import {
  Annotation,
  Compartment,
  EditorState,
  type Extension,
  type Text,
  Transaction,
} from '@codemirror/state';
import { EditorView, keymap, placeholder as showPlaceholder } from '@codemirror/view';
import { Input, UnstyledButton } from '@mantine/core';
import {
  type CSSProperties,
  type Ref,
  useEffect,
  useEffectEvent,
  useId,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
} from 'react';

import type { Problem } from '../api/client';
import { capitalize } from '../ui/format';
import classes from './CodeEditor.module.css';
import { look } from './look';

export interface EditorHandle {
  /** Puts text in place of the selection. */
  insert: (text: string) => void;
}

export interface EditorProps {
  label: string;
  hideLabel?: boolean;
  description?: string;
  placeholder?: string;
  value: string;
  onChange?: (value: string) => void;
  /** Their lines and columns are within `value`. */
  problems?: Problem[];
  readOnly?: boolean;
  minLines?: number;
  maxLines?: number;
  ref?: Ref<EditorHandle>;
}

const fromProps = Annotation.define<boolean>();
const settings = new Compartment();

// Ctrl+Enter is left to the page, where it runs or submits.
const keys = keymap.of([...defaultKeymap.filter(({ key }) => key !== 'Mod-Enter'), ...historyKeymap]);

/** The word at a problem's place, or its whole line. Columns count characters, not UTF-16 units. */
function rangeOf({ line, column }: Problem, doc: Text) {
  const { from, to, text } = doc.line(Math.min(Math.max(line ?? 1, 1), doc.lines));
  const before = [...text].slice(0, (column ?? 1) - 1).join('').length;
  const word = column == null ? undefined : /^\w+|^\S+/.exec(text.slice(before))?.[0];
  return word ? { from: from + before, to: from + before + word.length } : { from: from + before, to };
}

function placeOf({ line, column }: Problem): string {
  if (line == null) return '';
  return column == null ? `Line ${line}: ` : `Line ${line}, column ${column}: `;
}

export function CodeEditor({ language, ref, ...props }: EditorProps & { language: Extension }) {
  const {
    label,
    hideLabel,
    description,
    placeholder,
    value,
    onChange,
    problems = [],
    readOnly = false,
  } = props;
  const { minLines = 3, maxLines = 28 } = props;
  const id = useId();
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const invalid = problems.length > 0;
  const typed = useEffectEvent((text: string) => onChange?.(text));

  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((change) => change.annotation(fromProps)))
        typed(state.doc.toString());
    });
    const extensions = [settings.of([]), history(), keys, look, EditorView.lineWrapping, listener];
    const view = new EditorView({ parent: host.current ?? undefined, extensions });
    editor.current = view;
    return () => view.destroy();
  }, []);

  useLayoutEffect(() => {
    const attributes = {
      'aria-label': label,
      'aria-describedby': `${id}-problems`,
      'aria-invalid': String(invalid),
      tabindex: '0',
    };
    editor.current?.dispatch({
      effects: settings.reconfigure([
        language,
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of(attributes),
        placeholder ? showPlaceholder(placeholder) : [],
      ]),
    });
  }, [id, label, language, placeholder, readOnly, invalid]);

  useLayoutEffect(() => {
    const view = editor.current;
    if (!view || view.state.doc.eq(view.state.toText(value))) return;
    const changes = { from: 0, to: view.state.doc.length, insert: view.state.toText(value) };
    // Undo must not go back to the empty editor that was there before the first value.
    const annotations = [fromProps.of(true), Transaction.addToHistory.of(false)];
    view.dispatch({ changes, annotations, selection: { anchor: changes.insert.length } });
  }, [value]);

  const located = JSON.stringify(problems.filter(({ line }) => line != null));
  useEffect(() => {
    const view = editor.current;
    if (!view) return;
    const marks = (JSON.parse(located) as Problem[]).map((problem) => ({
      ...rangeOf(problem, view.state.doc),
      severity: 'error' as const,
      message: problem.message,
    }));
    view.dispatch(setDiagnostics(view.state, marks));
  }, [located]);

  useImperativeHandle(ref, () => ({
    insert(text) {
      const view = editor.current;
      view?.dispatch(view.state.replaceSelection(text), { scrollIntoView: true });
      view?.focus();
    },
  }));

  const goTo = (problem: Problem) => {
    const view = editor.current;
    view?.dispatch({ selection: { anchor: rangeOf(problem, view.state.doc).from }, scrollIntoView: true });
    view?.focus();
  };

  return (
    <Input.Wrapper label={hideLabel ? undefined : label} labelElement="div" description={description} miw={0}>
      <div
        ref={host}
        className={classes.field}
        data-invalid={invalid || undefined}
        style={
          { '--min-lines': minLines, '--max-lines': maxLines, marginTop: description && 5 } as CSSProperties
        }
      />
      <div id={`${id}-problems`} aria-live="polite">
        {problems.map((problem, index) => (
          <UnstyledButton key={index} className={classes.problem} onClick={() => goTo(problem)}>
            {problem.line == null ? capitalize(problem.message) : placeOf(problem) + problem.message}
          </UnstyledButton>
        ))}
      </div>
    </Input.Wrapper>
  );
}
