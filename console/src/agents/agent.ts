// An agent's body, and the plain operations on it that the screens share.
import type { Schemas } from '../api/client';
import type { Body, Definition } from '../definitions/hooks';
import { isRecord } from '../ui/values';

export type AgentBody = Body<'agent'>;
export type Agent = Definition<'agent'>;
export type Values = Record<string, unknown>;

/** Where an agent stands; the list and the editor both know this much. */
export interface Head {
  name: string;
  latest: number;
  published?: number | null;
  state: Schemas['DefinitionState'];
}

export function statusOf({ state, published }: Head): 'archived' | 'paused' | 'draft' | 'live' {
  if (state !== 'active') return state;
  return published == null ? 'draft' : 'live';
}

/** Undefined in place of an empty text, list or object, so that a cleared setting leaves no key behind. */
export function unlessEmpty<T>(value: T): T | undefined {
  const parts = isRecord(value) || Array.isArray(value) ? Object.values(value) : [value];
  return parts.some((part) => part !== undefined && part !== '') ? value : undefined;
}

/** Renames a key in its place, or with no new name removes it. */
export function renameKey<T>(record: Record<string, T>, from: string, to?: string): Record<string, T> {
  const entries = Object.entries(record).filter(([key]) => (key === from ? to !== undefined : key !== to));
  return Object.fromEntries(entries.map(([key, value]) => [key === from ? to : key, value]));
}
