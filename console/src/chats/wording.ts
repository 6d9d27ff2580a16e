// Chats in plain words.
import type { Schemas } from '../api/client';

export type Chat = Schemas['Chat'];
export type Detail = Schemas['ChatDetail'];
export type Line = Schemas['ChatLine'];

export const MEDIA: Record<Chat['medium'], string> = { web: 'Web chat', sms: 'SMS', whatsapp: 'WhatsApp' };

export const OUTCOMES: Record<NonNullable<Chat['outcome']>, string> = {
  completed: 'Completed',
  handed_off: 'Handed off',
  abandoned: 'Abandoned',
};

export const CAUSES: Record<NonNullable<Chat['handoff']>['cause'], string> = {
  agent: 'The agent called for a person',
  customer: 'The customer asked for a person',
  failure: 'The agent could not answer',
  staff: 'A colleague stepped in',
};
