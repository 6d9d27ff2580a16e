// Attributes, events and media in plain words.
import type { Schemas } from '../api/client';
import { formatValue } from '../ui/format';

export type Medium = Schemas['Medium'];

export const STANDARD = {
  first_name: 'First name',
  last_name: 'Last name',
  email: 'Email address',
  phone: 'Phone number',
  country: 'Country',
  home_city: 'City',
  language: 'Language',
  time_zone: 'Time zone',
  gender: 'Gender',
  dob: 'Date of birth',
};

export const isStandard = (name: string): name is keyof typeof STANDARD => Object.hasOwn(STANDARD, name);

type Fact = [label: string, value: string];

export function attributeFacts(attributes: Record<string, unknown>): { standard: Fact[]; custom: Fact[] } {
  const standard = Object.entries(STANDARD).filter(([name]) => name in attributes);
  const custom = Object.entries(attributes).filter(([name]) => !isStandard(name));
  return {
    standard: standard.map(([name, label]) => [label, formatValue(attributes[name])]),
    custom: custom.map(([name, value]) => [name, formatValue(value)]),
  };
}

export const MEDIA: Record<Medium, string> = {
  email: 'Email',
  sms: 'SMS',
  whatsapp: 'WhatsApp',
  push: 'Push',
  webhook: 'Webhook',
  in_app: 'In-app',
};

/** Those that have an address and a consent of their own. */
export const ADDRESSED: Medium[] = ['email', 'sms', 'whatsapp', 'push'];

const OWN_EVENTS = new Map([
  ['purchase', 'Purchase'],
  ['message_sent', 'Message sent'],
  ['message_delivered', 'Message delivered'],
  ['message_clicked', 'Link clicked'],
  ['message_received', 'Message received'],
  ['subscribed', 'Subscribed'],
  ['unsubscribed', 'Unsubscribed'],
]);

export const eventLabel = (name: string) => OWN_EVENTS.get(name) ?? name;

export const TIME_ZONES = [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])];

/** Money of no one currency. */
export const formatAmount = (amount: number) =>
  amount.toLocaleString('en-US', { minimumFractionDigits: 2, maximumFractionDigits: 3 });
