// The draft, as a form or as YAML, beside its preview.
import { Stack } from '@mantine/core';

import type { Draft } from '../../definitions/useDraft';
import { YamlView } from '../../definitions/YamlView';
import type { Agent } from '../agent';
import { AgentForm } from '../form/AgentForm';
import { Preview } from '../preview/Preview';
import { useSample } from '../preview/useSample';
import classes from './editor.module.css';
import { SmallModelNote } from './SmallModelNote';
import { useRehearsal } from './useRehearsal';

interface WorkbenchProps {
  agent: Agent;
  draft: Draft<'agent'>;
  asYaml: boolean;
  readOnly: boolean;
}

export function Workbench({ agent, draft, asYaml, readOnly }: WorkbenchProps) {
  const { body, change } = draft;
  const inputs = Object.keys(body.inputs ?? {});
  const sample = useSample(agent, inputs);
  const rehearsed = useRehearsal(
    agent.name,
    body,
    sample.input ?? {},
    !readOnly && sample.input !== undefined,
  );
  const problems = readOnly ? agent.problems : rehearsed.problems;
  const wanted = [...new Set([...inputs, ...(rehearsed.rehearsal?.variables ?? [])])];
  const variables = [...new Set([...wanted, ...Object.keys(sample.input ?? {})])];

  return (
    <div className={classes.workbench}>
      <Stack gap="md" className={classes.draft} tabIndex={readOnly ? 0 : undefined}>
        <SmallModelNote body={body} />
        {asYaml ? (
          <YamlView draft={draft} readOnly={readOnly} />
        ) : (
          <AgentForm
            form={{ name: agent.name, body, change, problems, readOnly, variables }}
            rehearsal={rehearsed.rehearsal}
          />
        )}
      </Stack>
      {!readOnly && (
        <div className={classes.preview}>
          <Preview name={agent.name} draft={draft} sample={sample} wanted={wanted} rehearsed={rehearsed} />
        </div>
      )}
    </div>
  );
}
