import { Input, MultiSelect, Stack } from '@mantine/core';

import { RemoveButton } from '../../agents/form/fields';
import { useAgents } from '../../agents/queries';
import { useLanguageChoices } from '../../conversations/fields';
import { errorAt } from '../../definitions/problems';
import { ModelPicker } from '../../editors/ModelPicker';
import { NamedValues } from '../../journeys/forms/NamedValues';
import { Section } from '../../ui/Page';
import type { Form } from '../edits';

export function Translation({ body, change, problems, readOnly }: Form<'workspace'>) {
  const languages = useLanguageChoices(...Object.values(body.model_languages ?? {}).flat());
  const models = [body.auto ?? 'auto', ...(useAgents().data ?? []).map(({ model }) => model)];
  return (
    <Section
      title="Translation"
      description="A conversation in a language that its model does not list is translated in and out."
    >
      <Input.Wrapper
        label="Languages of each model"
        description="The first is the one to translate into. A model that is not here works in all."
        labelElement="div"
        error={errorAt(problems, 'model_languages')}
      >
        <Stack mt={6}>
          <NamedValues<string[]>
            adding="Limit a model’s languages"
            suggestions={[...new Set(models)].filter((model) => model !== 'auto')}
            values={body.model_languages}
            blank={['en']}
            onChange={(all) => change({ model_languages: Object.keys(all).length > 0 ? all : undefined })}
            beside={(model, codes, set) => (
              <MultiSelect
                aria-label={`Languages of ${model}`}
                flex={2}
                searchable
                data={languages}
                value={codes}
                onChange={set}
              />
            )}
          />
        </Stack>
      </Input.Wrapper>
      <ModelPicker
        label="Translator"
        description="With none chosen, each agent’s own model translates."
        disabled={readOnly}
        value={body.translator ?? ''}
        error={errorAt(problems, 'translator')}
        onChange={(translator) => change({ translator })}
        action={
          body.translator != null && (
            <RemoveButton what="the translator" onClick={() => change({ translator: undefined })} />
          )
        }
      />
    </Section>
  );
}
