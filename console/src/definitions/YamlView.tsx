// The draft as YAML. The server reads and writes it, so it is the same YAML that `errand apply` takes.
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useState } from 'react';

import type { Schemas } from '../api/client';
import { YamlEditor } from '../editors/YamlEditor';
import { ErrorAlert, ErrorState, Loading } from '../ui/states';
import { changedKeys } from './bodies';
import { type Body, check, type Kind } from './hooks';
import type { Draft } from './useDraft';

/** A problem's own line and column are within the value at its path, unless it has no path. */
function inYaml({ path, message, yaml_line, column }: Schemas['CheckedProblem']) {
  const line = yaml_line ?? undefined;
  return path.length === 0
    ? { path, message, line, column }
    : { path, message: `${path.join('.')}: ${message}`, line };
}

export function YamlView<K extends Kind>({ draft, readOnly }: { draft: Draft<K>; readOnly: boolean }) {
  const { kind, name } = draft;
  // The text stays as it was typed for as long as the draft is what it stands for.
  const [read, setRead] = useState<{ yaml: string; body: Body<K> }>();
  const typed =
    draft.yaml ?? (read && changedKeys(read.body, draft.body).length === 0 ? read.yaml : undefined);

  const written = useQuery({
    queryKey: ['yaml', kind, name, draft.body],
    queryFn: ({ signal }) => check(kind, name, { body: draft.body }, signal),
    enabled: typed === undefined,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const text = typed ?? written.data?.yaml;

  const [settled] = useDebouncedValue(text, 250);
  const checked = useQuery({
    queryKey: ['definitions', 'check-yaml', kind, name, settled],
    queryFn: ({ signal }) => check(kind, name, { yaml: settled ?? '' }, signal),
    enabled: settled !== undefined,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

  const readable = checked.data?.yaml === draft.yaml ? checked.data?.body : undefined;
  const take = useEffectEvent((body: Body<K>) => {
    if (draft.yaml === undefined) return;
    setRead({ yaml: draft.yaml, body });
    draft.readYaml(draft.yaml, body);
  });
  useEffect(() => {
    if (readable) take(readable as Body<K>);
  }, [readable, draft.yaml]);

  if (text === undefined)
    return written.error ? <ErrorState error={written.error} onRetry={written.refetch} /> : <Loading />;
  return (
    <div>
      <YamlEditor
        label="YAML"
        hideLabel
        minLines={24}
        maxLines={36}
        value={text}
        onChange={draft.typeYaml}
        problems={checked.data?.problems.map(inYaml)}
        readOnly={readOnly}
      />
      <ErrorAlert error={checked.error} />
    </div>
  );
}
