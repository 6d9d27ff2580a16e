// When alerts open, and where they are sent.
import { Group, Switch, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';

import { unlessEmpty } from '../agents/agent';
import { NumberField } from '../agents/form/fields';
import { api, type Schemas, unwrap } from '../api/client';
import { same } from '../definitions/bodies';
import { errorAt } from '../definitions/problems';
import type { Form } from '../settings/edits';
import { SecretField } from '../settings/SecretField';
import { SigningSecretField } from '../settings/SigningSecretField';
import { SinglePage } from '../settings/SinglePage';
import { WebhookTest } from '../settings/WebhookTest';
import { Section } from '../ui/Page';

type RulesForm = Form<'alert_rules'>;
type Kind = Schemas['AlertKind'];

const NUMBERS = {
  limit_percent: { label: 'Near from', usual: 80, suffix: '%' },
  provider_failures: { label: 'A provider’s failed calls, at least', usual: 1, suffix: '' },
  spike_percent: { label: 'An agent’s failed runs, as a share', usual: 25, suffix: '%' },
  spike_failures: { label: 'And in number, at least', usual: 10, suffix: '' },
};

const LABELS: Record<Kind, string> = {
  budget_near: 'A budget is nearly spent',
  budget_reached: 'A budget stops runs',
  daily_limit_near: 'An agent nears its daily limit',
  daily_limit_reached: 'An agent reaches its daily limit',
  provider_failing: 'A provider is failing',
  error_spike: 'Many of an agent’s runs fail',
  jobs_set_aside: 'Jobs were set aside',
  stream_failing: 'An event stream is failing',
  stream_backlog: 'An event stream’s backlog is half full',
};

function Webhook({ body, saved, change, problems, readOnly }: RulesForm) {
  const address = { label: 'Address', error: errorAt(problems, 'url') };
  const published = saved?.published_body;
  return (
    <Section
      title="Webhook"
      description="Each alert is posted here when it opens and when it resolves. An incoming webhook of Slack’s works as it is."
    >
      <SecretField
        {...address}
        value={body.url}
        readOnly={readOnly}
        onReplace={() => change({ url: undefined })}
      >
        {(typed) => (
          <TextInput
            {...address}
            description="It is kept as a secret. Leave it empty for alerts in the console only."
            placeholder="https://hooks.slack.com/services/…"
            autoComplete="off"
            value={typed}
            onChange={(event) => change({ url: unlessEmpty(event.currentTarget.value.trim()) })}
          />
        )}
      </SecretField>
      <SigningSecretField
        description="Optional: Slack needs none."
        value={body.secret}
        error={errorAt(problems, 'secret')}
        readOnly={readOnly}
        onChange={(secret) => change({ secret: unlessEmpty(secret) })}
      />
      {!readOnly && published?.url && (
        <WebhookTest
          label="Send a test"
          unsaved={!same([body.url, body.secret], [published.url, published.secret])}
          send={() => unwrap(api.POST('/alerts/test'))}
        />
      )}
    </Section>
  );
}

function Fields(form: RulesForm) {
  const { body, change, problems } = form;
  const muted = body.muted ?? [];
  const toggle = (kind: Kind) => (
    <Switch
      key={kind}
      label={LABELS[kind]}
      checked={!muted.includes(kind)}
      onChange={({ currentTarget: { checked } }) =>
        change({ muted: unlessEmpty(checked ? muted.filter((other) => other !== kind) : [...muted, kind]) })
      }
    />
  );
  const number = (key: keyof typeof NUMBERS) => {
    const { label, usual, suffix } = NUMBERS[key];
    return (
      <NumberField
        key={key}
        label={label}
        w={220}
        allowDecimal={false}
        suffix={suffix}
        placeholder={`${usual}${suffix}`}
        value={body[key]}
        error={errorAt(problems, key)}
        onChange={(value) => change({ [key]: value })}
      />
    );
  };
  const section = (title: string, description: string, kinds: Kind[], thresholds: ReactNode) => (
    <Section title={title} description={description}>
      {kinds.map(toggle)}
      <Group align="flex-start">{thresholds}</Group>
    </Section>
  );
  return (
    <>
      <Webhook {...form} />
      {section(
        'Budgets and limits',
        'The workspace’s and each agent’s.',
        ['budget_near', 'budget_reached', 'daily_limit_near', 'daily_limit_reached'],
        number('limit_percent'),
      )}
      {section(
        'Failures',
        'Over the last five minutes. A provider is failing when it refuses the key, or half of its calls fail.',
        ['provider_failing', 'error_spike'],
        (['provider_failures', 'spike_percent', 'spike_failures'] as const).map(number),
      )}
      {section(
        'Work that is stuck',
        'Nothing is lost yet when one of these opens.',
        ['jobs_set_aside', 'stream_failing', 'stream_backlog'],
        <TextInput
          label="A stream has failed for"
          w={220}
          placeholder="5m"
          value={body.stream_failing_for ?? ''}
          error={errorAt(problems, 'stream_failing_for')}
          onChange={(event) => change({ stream_failing_for: unlessEmpty(event.currentTarget.value) })}
        />,
      )}
    </>
  );
}

export function RulesPage() {
  return (
    <SinglePage
      kind="alert_rules"
      title="Alert rules"
      description="When alerts open, and where they are sent. Each resolves once all has been well for five minutes."
      fields={['url', 'secret', 'stream_failing_for', ...Object.keys(NUMBERS)]}
      Fields={Fields}
    />
  );
}
