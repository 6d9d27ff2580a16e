import { NumberField } from '../../agents/form/fields';
import { BUILT_IN } from '../../api/models';
import { errorAt } from '../../definitions/problems';
import { ModelPicker } from '../../editors/ModelPicker';
import { Section } from '../../ui/Page';
import type { Form } from '../edits';
import { SinglePage } from '../SinglePage';
import { Rates } from './Rates';

/** The built-in provider with no model named, which is how an `auto` that is not settled yet shows. */
const UNSETTLED = `${BUILT_IN}/`;

function Fields(form: Form<'workspace'>) {
  const { body, change, problems, readOnly } = form;
  return (
    <>
      <Section
        title="Automatic"
        description="Agents whose model is Automatic follow this choice from their next run."
      >
        <ModelPicker
          label="Model"
          description={body.auto ? undefined : 'With none named, the first run picks a built-in model.'}
          withAuto={false}
          disabled={readOnly}
          value={body.auto ?? UNSETTLED}
          error={errorAt(problems, 'auto')}
          onChange={(auto) => change({ auto: auto === UNSETTLED ? undefined : auto })}
        />
      </Section>
      <Rates {...form} />
      <Section
        title="Daily limits"
        description="Each agent has its own limit of runs a day. None may be set above this."
      >
        <NumberField
          label="Most runs a day for one agent"
          placeholder="1,000,000"
          maw={240}
          allowDecimal={false}
          value={body.max_daily_runs}
          error={errorAt(problems, 'max_daily_runs')}
          onChange={(max_daily_runs) => change({ max_daily_runs })}
        />
      </Section>
    </>
  );
}

export function ModelsPage() {
  return (
    <SinglePage
      kind="workspace"
      title="Models"
      description="Which model agents use unless they choose, and what each model’s runs count for."
      fields={['auto', 'models', 'max_daily_runs']}
      Fields={Fields}
    />
  );
}
