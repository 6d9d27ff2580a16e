import { useQueries } from '@tanstack/react-query';

import { useChannels } from '../channels/queries';
import { definitionQuery } from '../definitions/hooks';

/** The channels on which an agent answers, as they are published. Undefined until they are known. */
export function useChatChannels() {
  const able = useChannels().data?.filter(({ type }) => type === 'web' || type === 'twilio');
  const all = useQueries({ queries: (able ?? []).map(({ name }) => definitionQuery('channel', name)) });
  if (!able || all.some(({ isPending }) => isPending)) return undefined;
  return all.flatMap(({ data }) =>
    data?.published_body?.agent ? [{ ...data.published_body, name: data.name }] : [],
  );
}
