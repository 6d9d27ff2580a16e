import type { Problem } from '../../api/client';
import type { AgentBody } from '../agent';

/** What each section of the form is given. */
export interface Form {
  name: string;
  body: AgentBody;
  /** Replaces the given parts. Undefined removes one. */
  change: (parts: Partial<AgentBody>) => void;
  problems: Problem[];
  readOnly: boolean;
  /** Every name that an input is known to have: selected, read by the instructions, or in the preview. */
  variables: string[];
}

/** The parts of an agent, in the words of the form. */
export const PART_NAMES: Record<string, string> = {
  backup_models: 'backup models',
  protected_terms: 'protected terms',
  thinking: 'thinking level',
  reuse: 'reuse of answers',
  drop_payloads: 'dropping of payloads',
  rows_per_call: 'rows in one call',
};
