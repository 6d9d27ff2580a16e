// Completes tags after `{%`, filters after `|`, and inputs and content blocks anywhere else in Liquid.
import { type Completion, type CompletionSource, insertCompletionText } from '@codemirror/autocomplete';

export interface Vocabulary {
  tags: string[];
  filters: string[];
  /** Names of the input's values. */
  variables: string[];
  /** Other values, as they are written, each with a word on where it comes from. */
  values: [path: string, source: string][];
  contentBlocks: string[];
}

/** `item.title`, or `item["Body (HTML)"]` for a name that is no plain word. */
export function memberPath(owner: string, name: string): string {
  if (/^[A-Za-z_]\w*$/.test(name)) return `${owner}.${name}`;
  return name.includes('"') ? `${owner}['${name}']` : `${owner}["${name}"]`;
}

export const inputPath = (name: string) => memberPath('input', name);

export const contentBlockPath = (name: string) => `content_blocks.\${${name}}`;

/** Also closes the `{{`, unless the line goes on to do so. */
function closing(label: string, detail: string): Completion {
  return {
    label,
    detail,
    apply(view, _completion, from, to) {
      const rest = view.state.sliceDoc(to, view.state.doc.lineAt(to).to);
      view.dispatch(
        insertCompletionText(view.state, /^[^{]*\}\}/.test(rest) ? label : `${label} }}`, from, to),
      );
    },
  };
}

export function liquidCompletion({
  tags,
  filters,
  variables,
  values,
  contentBlocks,
}: Vocabulary): CompletionSource {
  return ({ state, pos, explicit }) => {
    const before = state.sliceDoc(Math.max(0, pos - 500), pos);
    const start = Math.max(before.lastIndexOf('{{'), before.lastIndexOf('{%'));
    const open = before.slice(start);
    const inString = /["']/.test(open.replace(/"[^"]*"|'[^']*'/g, ''));
    if (start < 0 || /[%}]\}/.test(open) || inString) return null;

    const typed = /[\w.${-]*$/.exec(open.replace(/^\{[{%]-?/, ''))?.[0] ?? '';
    const lead = open.slice(0, open.length - typed.length).trimEnd();
    const from = pos - typed.length;
    if (/^\{%-?$/.test(lead)) return { from, options: tags.map((label) => ({ label })) };
    if (/[^|]\|$/.test(lead)) return { from, options: filters.map((label) => ({ label })) };

    const first = /^\{\{-?$/.test(lead);
    if (!first && !typed && !explicit) return null;
    const option = first ? closing : (label: string, detail: string) => ({ label, detail });
    const inputs = variables.map((name) => ({ ...option(inputPath(name), 'input'), boost: 1 }));
    const others = values.map(([path, source]) => ({ ...option(path, source), boost: 1 }));
    const blocks = first ? contentBlocks.map((name) => closing(contentBlockPath(name), 'content block')) : [];
    return { from, options: [...inputs, ...others, ...blocks] };
  };
}
