// Why runs fail, and where they come from, in plain words.
import type { Schemas } from '../api/client';
import { capitalize } from '../ui/format';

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
  timeout: { label: 'Timed out', meaning: 'The model did not answer within the agent’s time limit.' },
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
};

export const isReason = (word: string): word is Reason => Object.hasOwn(REASONS, word);

export const hasEnded = ({ state }: Run) => state !== 'queued' && state !== 'running';

/** Null where no model was called. */
export const modelTime = ({ duration_ms, usage }: Run) =>
  duration_ms || usage.input_tokens ? duration_ms : null;

export const SOURCES = new Map([
  ['api', 'API'],
  ['cli', 'Command line'],
  ['preview', 'Preview'],
  ['replay', 'Replay'],
]);

/** The catalog or the journey that a run was for. */
export function originOf(source: string) {
  const [, kind, name] = /^(catalog|journey):(.+)/.exec(source) ?? [];
  return kind && name ? { kind, name } : undefined;
}

/** Any other source is the name of a file. */
export function sourceLabel(source: string): string {
  const origin = originOf(source);
  return origin ? `${capitalize(origin.kind)} ${origin.name}` : (SOURCES.get(source) ?? source);
}

export const versionLabel = (version: number) => (version === 0 ? 'Unsaved draft' : `Version ${version}`);
