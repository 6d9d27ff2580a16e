// A journey's document, and where the journey stands.
import type { Schemas } from '../api/client';
import type { Body, Definition } from '../definitions/hooks';

export type Journey = Definition<'journey'>;
export type JourneyBody = Body<'journey'>;
export type Trigger = JourneyBody['entry'];
export type Step = JourneyBody['steps'][number];
export type StepType = Step['type'];
export type StepOf<Type extends StepType> = Extract<Step, { type: Type }>;
export type Status = Schemas['JourneySummary']['state'];

/** What a link names to end the journey. */
export const END = 'end';

/** Stands for the entry where a step's id would. No step can have it. */
export const ENTRY = '@entry';

export function statusOf({ state, published_body }: Journey): Status {
  if (state === 'archived') return state;
  const wanted = published_body?.state ?? 'draft';
  return wanted === 'live' && state === 'paused' ? state : wanted;
}

/** The message, if that is all there is. */
export function campaignMessage({ steps: [first, ...others] }: JourneyBody) {
  return first?.type === 'message' && others.length === 0 ? first : undefined;
}
