// The steps that write values: to the journey's context, or to the person.
import { Select, TagsInput } from '@mantine/core';

import { renameKey, unlessEmpty } from '../../agents/agent';
import { NumberField, typedValue } from '../../agents/form/fields';
import { useMirror } from '../../agents/form/mirror';
import { errorAt } from '../../definitions/problems';
import { formatValue } from '../../ui/format';
import type { StepOf } from '../journey';
import { Fault, LiquidField, Part } from './fields';
import type { StepForm } from './form';
import { NamedValues } from './NamedValues';

type ValueType = NonNullable<StepOf<'context'>['types']>[string];

const TYPES: Record<ValueType, string> = {
  string: 'Text',
  number: 'Number',
  boolean: 'Yes or no',
  time: 'Time',
  json: 'JSON',
};

const unlessNone = <Values extends object>(values: Values) =>
  Object.keys(values).length > 0 ? values : undefined;

export function ContextStep(form: StepForm<'context'>) {
  const { value, change, problems } = form;
  const types = value.types ?? {};
  return (
    <Part title="Values" hint="Later steps read each as context.NAME.">
      <NamedValues
        adding="Add a value, by its name"
        values={value.set}
        blank=""
        onChange={(set, from, to) =>
          change({ set, types: unlessNone(from ? renameKey(types, from, to) : types) })
        }
        beside={(name) => (
          <Select
            aria-label={`Type of ${name}`}
            w={120}
            allowDeselect={false}
            data={Object.entries(TYPES).map(([type, label]) => ({ value: type, label }))}
            value={types[name] ?? 'string'}
            onChange={(type) => change({ types: { ...types, [name]: type as ValueType } })}
          />
        )}
      >
        {(name, text, set) => (
          <LiquidField
            form={form}
            at={['set', name]}
            label={`Value of ${name}`}
            hideLabel
            value={text}
            onChange={set}
          />
        )}
      </NamedValues>
      <Fault>{errorAt(problems, 'types')}</Fault>
    </Part>
  );
}

export function ProfileUpdateStep(form: StepForm<'profile_update'>) {
  const { value, change, problems } = form;
  return (
    <>
      <Part title="Set">
        <NamedValues<unknown>
          adding="Add an attribute to set"
          values={value.set}
          blank=""
          onChange={(set) => change({ set: unlessNone(set) })}
        >
          {(name, text, set) => <AttributeValue form={form} name={name} value={text} onChange={set} />}
        </NamedValues>
      </Part>
      <Part title="Count up or down">
        <NamedValues
          adding="Add an attribute to count"
          values={value.increment}
          blank={1}
          onChange={(increment) => change({ increment: unlessNone(increment) })}
          beside={(name, by, set) => (
            <NumberField
              aria-label={`Add to ${name}`}
              w={96}
              allowNegative
              allowDecimal={false}
              value={by}
              onChange={(typed) => set(typed ?? 0)}
            />
          )}
        />
        <Fault>{errorAt(problems, 'increment')}</Fault>
      </Part>
      <Part title="Remove">
        <TagsInput
          aria-label="Attributes to remove"
          placeholder="An attribute's name"
          value={[value.remove ?? []].flat()}
          error={errorAt(problems, 'remove')}
          onChange={(remove) => change({ remove: unlessEmpty(remove) })}
        />
      </Part>
    </>
  );
}

interface AttributeValueProps {
  form: StepForm<'profile_update'>;
  name: string;
  value: unknown;
  onChange: (value: unknown) => void;
}

/** `true` and `5` are stored as such, so that segments can compare them. */
function AttributeValue({ form, name, value, onChange }: AttributeValueProps) {
  const [text, type] = useMirror(value, onChange, formatValue, (typed) => typedValue(typed) ?? '');
  return (
    <LiquidField
      form={form}
      at={['set', name]}
      label={`Value of ${name}`}
      hideLabel
      value={text}
      onChange={type}
    />
  );
}
