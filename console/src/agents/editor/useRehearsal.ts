// What is wrong with the draft, and what it would send, shortly after each keystroke. It costs nothing.
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';

import { api, type Problem, type Schemas, unwrap } from '../../api/client';
import { check } from '../../definitions/hooks';
import type { AgentBody, Values } from '../agent';

export interface Rehearsed {
  problems: Problem[];
  /** Of the draft as it last was without problems, so that the screen holds still while a tag is half typed. */
  rehearsal?: Schemas['Rehearsal'];
  error?: unknown;
}

async function rehearse(
  name: string,
  draft: { body: AgentBody; input: Values },
  signal: AbortSignal,
): Promise<Rehearsed> {
  const { problems } = await check('agent', name, { body: draft.body }, signal);
  if (problems.length > 0) return { problems };
  const prompt = api.POST('/agents/{name}/prompt', { params: { path: { name } }, body: draft, signal });
  return unwrap(prompt).then(
    (rehearsal) => ({ problems, rehearsal }),
    (error: unknown) => ({ problems, error }),
  );
}

export function useRehearsal(name: string, body: AgentBody, input: Values, enabled: boolean): Rehearsed {
  const [draft] = useDebouncedValue(JSON.stringify({ body, input }), 200);
  const { data, error } = useQuery({
    queryKey: ['definitions', 'rehearsal', name, draft],
    queryFn: ({ signal }) => rehearse(name, JSON.parse(draft) as { body: AgentBody; input: Values }, signal),
    enabled,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

  const [rehearsal, setRehearsal] = useState(data?.rehearsal);
  if (data?.rehearsal && data.rehearsal !== rehearsal) setRehearsal(data.rehearsal);
  return { problems: data?.problems ?? [], rehearsal, error: error ?? data?.error };
}
