// What Errand itself says in a chat, in each language.
import { Textarea } from '@mantine/core';
import { useState } from 'react';

import { renameKey, unlessEmpty } from '../agents/agent';
import { languageName, LanguageSelect } from '../conversations/fields';
import { errorAt } from '../definitions/problems';
import type { Form } from '../settings/edits';
import { Section } from '../ui/Page';

const PHRASES = {
  disclosure: 'That this is an AI, with the first reply',
  handoff: 'When a person is called',
  away: 'When a person is called outside staffed hours',
  failure: 'When the agent cannot answer',
  limit: 'When the day’s turns are used up',
  approval: 'While a colleague approves something',
  confirm: 'Before a tool that needs the customer’s consent',
  yes: 'The choice that agrees',
  no: 'The choice that declines',
  numbered: 'Under numbered choices, on SMS',
};

export function Phrases({ body: { wording = {} }, change, problems }: Form<'chat_settings'>) {
  const own = Object.keys(wording);
  const [language, setLanguage] = useState(own[0] ?? 'en');
  const phrases = wording[language] ?? {};
  const set = (phrase: string, text: string) => {
    const its = text ? { ...phrases, [phrase]: text } : renameKey(phrases, phrase);
    change({
      wording: unlessEmpty(unlessEmpty(its) ? { ...wording, [language]: its } : renameKey(wording, language)),
    });
  };
  return (
    <Section
      title="Wording"
      description="What is said without the model. An empty field keeps the built-in words."
    >
      <LanguageSelect
        label="Language"
        description={own.length > 0 && `You have your own words in ${own.map(languageName).join(', ')}.`}
        error={errorAt(problems, 'wording', language)}
        clearable={false}
        maw={320}
        value={language}
        onChange={(code) => code && setLanguage(code)}
      />
      {Object.entries(PHRASES).map(([phrase, label]) => (
        <Textarea
          key={phrase}
          label={label}
          dir="auto"
          autosize
          value={phrases[phrase] ?? ''}
          onChange={(event) => set(phrase, event.currentTarget.value)}
        />
      ))}
    </Section>
  );
}
