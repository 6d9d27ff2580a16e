// The editors' colours come from the theme's variables, so they follow the colour scheme.
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const color = (name: string) => `var(--mantine-color-${name})`;
const lines = (count: string) => `calc(var(${count}) * 20px + 10px)`;

const chrome = EditorView.theme({
  '&': { fontSize: 'var(--mantine-font-size-xs)' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': {
    maxHeight: lines('--max-lines'),
    overflow: 'auto',
    fontFamily: 'var(--mantine-font-family-monospace)',
    fontVariantLigatures: 'none',
    lineHeight: '20px',
  },
  '.cm-content': { minHeight: lines('--min-lines'), padding: '5px 0', caretColor: color('text') },
  '.cm-line': { padding: '0 10px' },
  '.cm-placeholder': { color: color('placeholder') },
  '.cm-gutters': { border: 'none', background: 'none', color: color('dimmed') },
  '.cm-lintRange-error': {
    backgroundImage: 'none',
    textDecoration: `underline wavy ${color('error')}`,
    textUnderlineOffset: '3px',
  },
  '.cm-tooltip': {
    overflow: 'hidden',
    border: `1px solid ${color('default-border')}`,
    borderRadius: 'var(--mantine-radius-sm)',
    background: color('default'),
    boxShadow: 'var(--mantine-shadow-md)',
  },
  '.cm-tooltip.cm-tooltip-autocomplete > ul': { fontFamily: 'var(--mantine-font-family-monospace)' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li': { padding: '4px 10px' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]': {
    background: color('accent-light'),
    color: color('accent-light-color'),
  },
  '.cm-completionMatchedText': { textDecoration: 'none', fontWeight: '700' },
  '.cm-completionDetail': { marginLeft: '12px', color: color('dimmed'), fontStyle: 'normal' },
});

const syntax = HighlightStyle.define([
  { tag: [tags.variableName, tags.propertyName, tags.processingInstruction], color: color('accent-text') },
  { tag: tags.keyword, color: color('accent-text'), fontWeight: '700' },
  { tag: tags.function(tags.variableName), color: color('blue-text') },
  { tag: tags.string, color: color('green-text') },
  { tag: [tags.number, tags.bool, tags.null], color: color('yellow-text') },
  { tag: [tags.comment, tags.operator], color: color('dimmed') },
]);

export const look = [chrome, syntaxHighlighting(syntax)];
