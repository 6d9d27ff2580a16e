// Why runs fail, and where they come from, in plain words.
import type { Schemas } from '../api/client';
import { sentence } from '../ui/format';

export type Run = Schemas['Run'];
export type Reason = Schemas['Reason'];

interface Explanation {
  label: string;
  meaning: string;
  /** Where it is mended, if not in the agent's editor. */
  settings?: 'providers' | 'budgets';
}

export const REASONS: Record<Reason, Explanation> = {
  invalid_output: {
    label: 'Unusable answer',
    meaning: 'The answer was empty, cut short or in the wrong form, even after a second try.',
  },
  timeout: {
    label: 'Timed out',
    meaning: 'The model and its tools did not finish within the agent’s time limit.',
  },
  refused: { label: 'Refused', meaning: 'The model, or its safety filter, declined to answer.' },
  missing_input: { label: 'Missing input', meaning: 'An input that the agent requires was blank.' },
  input_too_large: {
    label: 'Input too large',
    meaning: 'The input could not be shortened enough to fit the agent’s limit.',
  },
  template_error: {
    label: 'Fault in the instructions',
    meaning: 'The Liquid in the instructions does not work with this input.',
  },
  aborted: { label: 'Stopped on purpose', meaning: 'The instructions called abort_message for this input.' },
  paused: { label: 'Agent paused', meaning: 'The agent was paused, so no model was called.' },
  daily_limit: {
    label: 'Daily limit reached',
    meaning: 'The agent had used all its runs for the day. They reset at midnight UTC.',
  },
  budget: {
    label: 'Budget reached',
    meaning: 'The run could have gone over a daily or monthly budget.',
    settings: 'budgets',
  },
  rate_limited: {
    label: 'Provider busy',
    meaning: 'The provider was overloaded, or asked for fewer calls.',
    settings: 'providers',
  },
  provider_auth: {
    label: 'Key not accepted',
    meaning: 'The provider’s API key is wrong, expired or missing.',
    settings: 'providers',
  },
  provider_quota: {
    label: 'Provider quota used up',
    meaning: 'The account with the provider has no quota or money left.',
    settings: 'providers',
  },
  model_unavailable: {
    label: 'Model unavailable',
    meaning: 'The provider was down, did not know the model, or turned the request down.',
    settings: 'providers',
  },
  missing_information: {
    label: 'Information missing',
    meaning: 'It needed to ask something, and a non-interactive run has nobody to ask.',
  },
  approval_required: {
    label: 'Approval needed',
    meaning: 'It needed a supervised tool, and a non-interactive run has nobody to approve it.',
  },
  guard: {
    label: 'Stopped by a guard',
    meaning: 'Its answer broke one of the agent’s guards, even after a repair, or could not be judged.',
  },
  step_limit: { label: 'Too many steps', meaning: 'It was still calling tools in its last allowed step.' },
  no_activity: { label: 'Nobody answered', meaning: 'Its question or request for approval expired.' },
  effect_unknown: {
    label: 'Effect unknown',
    meaning: 'A call that changes something was cut off. Check whether it happened; it is never repeated.',
  },
  tool_unavailable: {
    label: 'Tools unavailable',
    meaning: 'Its tools could not be listed, as when an MCP server is down.',
  },
};

export const isReason = (word: string): word is Reason => Object.hasOwn(REASONS, word);

export const hasEnded = ({ state }: Run) => !['queued', 'running', 'waiting'].includes(state);

/** Null where no model was called. */
export const modelTime = ({ duration_ms, usage }: Run) =>
  duration_ms || usage.input_tokens ? duration_ms : null;

export const SOURCES = new Map([
  ['api', 'API'],
  ['console', 'Console'],
  ['cli', 'Command line'],
  ['preview', 'Preview'],
  ['replay', 'Replay'],
]);

/** The definition that a run was for, or was started by. */
export function originOf(source: string) {
  const [, kind, name] = /^(catalog|journey|trigger|identity):(.+)/.exec(source) ?? [];
  return kind && name ? { kind: kind === 'identity' ? 'channel_identity' : kind, name } : undefined;
}

/** Any other source is the name of a file. */
export function sourceLabel(source: string): string {
  if (source.startsWith('chat:')) return `Chat on ${source.slice('chat:'.length)}`;
  const origin = originOf(source);
  return origin ? `${sentence(origin.kind)} ${origin.name}` : (SOURCES.get(source) ?? source);
}

export const versionLabel = (version: number) => (version === 0 ? 'Unsaved draft' : `Version ${version}`);
