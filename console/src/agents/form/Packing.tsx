import { errorAt } from '../../definitions/problems';
import { Section } from '../../ui/Page';
import { NumberField } from './fields';
import type { Form } from './form';
import classes from './form.module.css';
import { ThriftNote } from './ThriftNote';

export function Packing({ body, change, problems, note }: Form & { note?: string | null }) {
  return (
    <Section
      title="Filling catalogs"
      description="Rows can share a call, so the instructions are paid for once. Journeys and chats never do."
    >
      <div className={classes.columns}>
        <NumberField
          label="Rows in one call"
          description="Try 20, and compare some answers."
          placeholder="1"
          allowDecimal={false}
          value={body.rows_per_call}
          error={errorAt(problems, 'rows_per_call')}
          onChange={(rows_per_call) => change({ rows_per_call })}
        />
      </div>
      <ThriftNote label="Sharing calls" note={note} />
    </Section>
  );
}
