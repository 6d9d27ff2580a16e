// A standard as it stands in its editor, tried on any journey.
import { Button, Group, Select, Text } from '@mantine/core';
import { IconPlayerPlay } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';

import { api, type Schemas, unwrap } from '../api/client';
import { useCan } from '../api/session';
import { same } from '../definitions/bodies';
import { useDefinitions } from '../definitions/hooks';
import type { Form } from '../settings/edits';
import { Section } from '../ui/Page';
import { useSearchParams } from '../ui/search';
import { ErrorAlert } from '../ui/states';
import { useCatalogue } from './queries';
import { ReportView } from './ReportView';
import { titleOf } from './Rulesets';
import classes from './standards.module.css';

interface Trial {
  standard: Schemas['StandardSpec'];
  journey: string;
  ruleset?: number;
}

export function Preview({ name, body }: Form<'standard'>) {
  const [params, setParams] = useSearchParams();
  const journeys = useDefinitions('journey').data?.map(({ name }) => name) ?? [];
  const catalogue = useCatalogue().data;
  const [only, setOnly] = useState<string | null>(null);
  const preview = useMutation({
    meta: { inlineError: true },
    async mutationFn(trial: Trial) {
      const report = await unwrap(api.POST('/standards/preview', { body: trial }));
      return { ...report, results: report.results.map((result) => ({ ...result, standard: name })) };
    },
  });
  if (!useCan('runs:start') || !catalogue) return null;

  const rulesets = body.rulesets ?? [];
  const ruleset = only && rulesets[Number(only)] ? Number(only) : undefined;
  const journey = params.journey ?? journeys[0];
  const trial = journey ? { standard: body, journey, ruleset } : undefined;
  const isJudged = rulesets.some(({ rules }) => rules?.some(({ rule }) => rule));

  return (
    <div className={classes.preview}>
      <Section
        title="Preview"
        description={`Tries these rules, saved or not.${isJudged ? ' A model judges those in your own words, which uses credits.' : ''}`}
      >
        <Group gap={8} align="flex-end">
          <Select
            label="Journey"
            flex="1 1 130px"
            searchable
            allowDeselect={false}
            placeholder="There is none yet"
            data={journeys}
            value={journey ?? null}
            onChange={(picked) => setParams({ journey: picked })}
          />
          <Select
            label="Ruleset"
            flex="1 1 130px"
            placeholder="All"
            clearable
            data={rulesets.map((one, place) => ({ value: String(place), label: titleOf(one, catalogue) }))}
            value={ruleset?.toString() ?? null}
            onChange={setOnly}
          />
          <Button
            variant="light"
            leftSection={<IconPlayerPlay size={14} />}
            disabled={!trial}
            loading={preview.isPending}
            onClick={() => trial && preview.mutate(trial)}
          >
            Try it
          </Button>
        </Group>
        <ErrorAlert error={preview.error} />
        {preview.data && !same(preview.variables, trial) && (
          <Text size="xs" c="yellow">
            These results are from before your last change. Try it again.
          </Text>
        )}
        {preview.data && <ReportView report={preview.data} linkTo={preview.variables.journey} />}
      </Section>
    </div>
  );
}
