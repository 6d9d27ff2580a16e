// Colours Liquid, with Braze's `${name}` and nested `{{ }}`. The server is what judges a template.
import { StreamLanguage, type StringStream } from '@codemirror/language';
import { tags } from '@lezer/highlight';

interface State {
  /** How many `{{` and `{%` are open. */
  depth: number;
  /** What the next word is, after `{%` or `|`. */
  next?: 'tag' | 'filter';
  /** The `raw` or `comment` block that the text is in. */
  unparsed?: string;
}

const UNPARSED = ['raw', 'comment', 'doc'];
const KEYWORD = /^(and|or|contains|in|with|as|reversed)$/;
const CONSTANT = /^(true|false|nil|null|empty|blank)$/;

function text(stream: StringStream, state: State): string | null {
  const opening = state.unparsed ? new RegExp(`^\\{%-?(?=\\s*end${state.unparsed})`) : /^\{[{%]-?/;
  if (stream.match(opening)) {
    Object.assign(state, {
      depth: 1,
      next: stream.current().includes('%') ? 'tag' : undefined,
      unparsed: undefined,
    });
    return 'delimiter';
  }
  stream.next();
  stream.eatWhile(/[^{]/);
  return state.unparsed && state.unparsed !== 'raw' ? 'comment' : null;
}

function word(name: string, state: State): string {
  const { next } = state;
  state.next = undefined;
  if (next === 'tag' && UNPARSED.includes(name)) state.unparsed = name;
  if (next === 'filter') return 'filter';
  if (next === 'tag' || KEYWORD.test(name)) return 'keyword';
  return CONSTANT.test(name) ? 'bool' : 'variableName';
}

function code(stream: StringStream, state: State): string | null {
  if (stream.eatSpace()) return null;
  if (stream.match(/^-?%\}/)) state.depth = 0;
  else if (stream.match(/^-?\}\}/)) state.depth -= 1;
  else if (stream.match(/^\{\{-?/)) state.depth += 1;
  else if (stream.match(/^(\$\{[^}]*\}|\.)/)) return 'variableName';
  else if (stream.match(/^("[^"]*"|'[^']*')/)) return 'string';
  else if (stream.match(/^-?\d+(\.\d+)?/)) return 'number';
  else if (stream.match(/^\w+/)) return word(stream.current(), state);
  else {
    if (!stream.match('||') && stream.next() === '|') state.next = 'filter';
    return 'operator';
  }
  return 'delimiter';
}

export const liquidSyntax = StreamLanguage.define<State>({
  name: 'liquid',
  startState: () => ({ depth: 0 }),
  token: (stream, state) => (state.depth > 0 ? code(stream, state) : text(stream, state)),
  tokenTable: { delimiter: tags.processingInstruction, filter: tags.function(tags.variableName) },
});
