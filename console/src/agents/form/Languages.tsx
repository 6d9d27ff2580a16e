import { Group, Select, TagsInput, Textarea } from '@mantine/core';

import { languageName, useLanguageChoices } from '../../conversations/fields';
import { errorAt } from '../../definitions/problems';
import { Section } from '../../ui/Page';
import { renameKey, unlessEmpty } from '../agent';
import { RemoveButton } from './fields';
import type { Form } from './form';

export function Languages({ body, change, problems, readOnly }: Form) {
  const languages = body.languages ?? {};
  const others = useLanguageChoices().filter(({ value }) => !Object.hasOwn(languages, value));
  const set = (code: string, text: string) => change({ languages: { ...languages, [code]: text } });
  const remove = (code: string) => {
    const rest = renameKey(languages, code);
    change({ languages: Object.keys(rest).length > 0 ? rest : undefined });
  };
  return (
    <Section title="Languages" description="In a conversation, it answers in the person’s language.">
      {Object.entries(languages).map(([code, text]) => (
        <Group key={code} gap={4} wrap="nowrap" align="flex-end">
          <Textarea
            label={`More instructions for ${languageName(code)}`}
            flex={1}
            autosize
            dir="auto"
            value={text}
            error={errorAt(problems, 'languages', code)}
            onChange={(event) => set(code, event.currentTarget.value)}
          />
          {!readOnly && <RemoveButton what={languageName(code)} onClick={() => remove(code)} />}
        </Group>
      ))}
      {!readOnly && (
        <Select
          key={others.length}
          size="xs"
          w={240}
          aria-label="Add instructions for a language"
          placeholder="Add instructions for a language"
          searchable
          data={others}
          value={null}
          onChange={(code) => code && set(code, '')}
        />
      )}
      <TagsInput
        label="Protected terms"
        description="Names that are never translated."
        placeholder="Add a term"
        value={body.protected_terms ?? []}
        error={errorAt(problems, 'protected_terms')}
        onChange={(terms) => change({ protected_terms: unlessEmpty(terms) })}
      />
    </Section>
  );
}
