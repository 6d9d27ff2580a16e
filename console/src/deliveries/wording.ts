// What lists and forms offer as media and states.
import type { Schemas } from '../api/client';
import { MEDIA } from '../people/wording';

export type Delivery = Schemas['Delivery'];

export const MEDIUM_CHOICES = Object.entries(MEDIA).map(([value, label]) => ({ value, label }));

export const STATE_COLORS: Record<Delivery['state'], string> = {
  sent: 'green',
  delivered: 'green',
  read: 'green',
  sending: 'blue',
  retrying: 'yellow',
  unknown: 'yellow',
  failed: 'red',
  skipped: 'gray',
  dismissed: 'gray',
};
