// Settings of which a workspace has just one.
import { useQuery } from '@tanstack/react-query';

import { definitionQuery, useDefinitions } from '../definitions/hooks';

export const SINGLE_KINDS = ['workspace', 'delivery_rules', 'chat_settings', 'alert_rules'] as const;
export const SINGLE_NAME = 'default';

export type SingleKind = (typeof SINGLE_KINDS)[number];

/** Its data is null until something is first saved. */
export function useSingle<K extends SingleKind | 'single_sign_on'>(kind: K) {
  // Archiving is how single sign-on is turned off, and its page turns it on again.
  const listed = useDefinitions(kind, { archived: kind === 'single_sign_on' });
  const exists = Boolean(listed.data?.length);
  const saved = useQuery({ ...definitionQuery(kind, SINGLE_NAME), enabled: exists });
  return exists || saved.data ? saved : { ...listed, data: listed.data && null };
}
