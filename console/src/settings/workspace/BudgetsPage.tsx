import { Alert, Text } from '@mantine/core';
import { IconAlertTriangle } from '@tabler/icons-react';

import { unlessEmpty } from '../../agents/agent';
import { NumberField } from '../../agents/form/fields';
import formClasses from '../../agents/form/form.module.css';
import { errorAt } from '../../definitions/problems';
import { TextLink } from '../../ui/links';
import { Section } from '../../ui/Page';
import { Loaded } from '../../ui/states';
import { BudgetTable, useBudgets } from '../../usage/budgets';
import type { Form } from '../edits';
import { SinglePage } from '../SinglePage';
import { useUnpriced } from './workspace';

function Fields({ body, change, problems }: Form<'workspace'>) {
  const unpriced = useUnpriced(body);
  const dollars = (key: 'daily' | 'monthly') => ({
    leftSection: '$',
    placeholder: 'No budget',
    value: body.budget?.[key],
    error: errorAt(problems, 'budget', key),
    onChange: (value?: number | null) => change({ budget: unlessEmpty({ ...body.budget, [key]: value }) }),
  });
  return (
    <>
      <Section
        title="The whole workspace"
        description="What all agents together may spend. From 80% of it, runs carry a warning."
      >
        <div className={formClasses.columns}>
          <NumberField label="Budget a day" {...dollars('daily')} />
          <NumberField label="Budget a month" {...dollars('monthly')} />
        </div>
        {body.budget && unpriced.length > 0 && (
          <Alert color="yellow" icon={<IconAlertTriangle size={16} />}>
            Under a budget, agents do not run on a model with no price: {unpriced.join(', ')}.{' '}
            <TextLink to="/settings/models" c="inherit">
              Set prices
            </TextLink>
          </Alert>
        )}
      </Section>
      <Section title="Spent so far" description="An agent’s own budget is set under Limits, in its editor.">
        <Loaded query={useBudgets()}>
          {(budgets) =>
            budgets.length > 0 ? (
              <BudgetTable budgets={budgets} />
            ) : (
              <Text c="dimmed">Nothing caps spending yet.</Text>
            )
          }
        </Loaded>
      </Section>
    </>
  );
}

export function BudgetsPage() {
  return (
    <SinglePage
      kind="workspace"
      title="Budgets"
      description="A run that could pass a budget does not start. Days and months are UTC."
      fields={[]}
      Fields={Fields}
    />
  );
}
