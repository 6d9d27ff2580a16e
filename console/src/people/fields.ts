// What a filter over people can read, for the builder to offer.
import { usePublishedNames } from '../definitions/hooks';
import type { FieldKind, FilterField } from '../filters/operators';
import { useProfileFields } from './queries';
import { ADDRESSED, eventLabel, MEDIA, STANDARD } from './wording';

const KINDS: Record<string, FieldKind> = {
  text: 'string',
  number: 'number',
  boolean: 'boolean',
  time: 'time',
};

const WINDOWS = [
  ['', 'all time'],
  ['_24h', 'last 24 hours'],
  ...[7, 14, 30, 60, 90, 180, 365].map((days) => [`_${days}d`, `last ${days} days`]),
];

const PROFILE: FilterField[] = [
  ...Object.entries(STANDARD).map(([name, label]) => ({
    name,
    label,
    kind: name === 'dob' ? ('time' as const) : ('string' as const),
  })),
  { name: 'external_id', label: 'External id', kind: 'string' },
  { name: 'created_at', label: 'Profile created', kind: 'time' },
  { name: 'random_bucket_number', label: 'Random bucket (0 to 9999)', kind: 'number' },
];

const IS = ['is', 'is not'];
const HAS = ['contains', 'does not contain', 'is blank', 'is not blank'];

function eventFields(event: string): FilterField[] {
  const field = (figure: string, variant: string, kind: FieldKind) => ({
    name: `events.${event}.${figure}`,
    label: eventLabel(event),
    variant,
    kind,
  });
  return [
    ...WINDOWS.map(([suffix, words]) => field(`count${suffix}`, `count, ${words}`, 'number')),
    field('last', 'last time', 'time'),
    field('first', 'first time', 'time'),
    ...(event === 'purchase' ? WINDOWS : []).map(([suffix, words]) =>
      field(`revenue${suffix}`, `revenue, ${words}`, 'number'),
    ),
  ];
}

function consentFields(groups: string[]): FilterField[] {
  const choices = ['subscribed', 'opted_in', 'unsubscribed'];
  return [
    { name: 'reachable', label: 'Reachable by', kind: 'json', operators: HAS, choices: ADDRESSED },
    { name: 'groups', label: 'Subscription groups', kind: 'json', operators: HAS, choices: groups },
    ...ADDRESSED.map((medium) => ({
      name: `${medium}_subscribe`,
      label: `${MEDIA[medium]} consent`,
      kind: 'string' as const,
      operators: [...IS, 'is blank'],
      choices,
    })),
  ];
}

/** `own` is the segment that is being edited, which cannot name itself. */
export function useAudienceFields(extra: FilterField[] = [], own?: string): FilterField[] {
  const { attributes = [], events = [] } = useProfileFields().data ?? {};
  const segments = usePublishedNames('segment').filter((name) => name !== own);
  const groups = usePublishedNames('subscription_group');
  const all: Record<string, FilterField[]> = {
    'This journey': extra,
    Profile: PROFILE,
    'Custom attributes': attributes.map(({ name, field, kind }) => ({
      name: field,
      label: name,
      kind: KINDS[kind] ?? 'json',
    })),
    Events: events.flatMap(eventFields),
    Consent: consentFields(groups),
    Segments: [{ name: 'segment', label: 'Segment', kind: 'string', operators: IS, choices: segments }],
  };
  return Object.entries(all).flatMap(([group, fields]) => fields.map((field) => ({ ...field, group })));
}
