import type { Schemas } from '../api/client';

export type Conversation = Schemas['Conversation'];
export type Detail = Schemas['ConversationDetail'];
export type Message = Schemas['ConversationMessage'];
export type Question = Schemas['RunQuestion'];
export type Mode = Conversation['mode'];

export const MODES: Record<Mode, { label: string; meaning: string }> = {
  interactive: {
    label: 'Interactive',
    meaning: 'It may ask a question or for approval, and waits for the answer.',
  },
  non_interactive: {
    label: 'Non-interactive',
    meaning:
      'It never asks, and skips tools that need approval. If it cannot go on, it says what was missing.',
  },
};

export const STATES: Conversation['state'][] = ['working', 'waiting', 'succeeded', 'failed', 'cancelled'];
