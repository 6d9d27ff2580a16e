// The steps that write values: to the journey's context, or to the person.
import { Select, TagsInput } from '@mantine/core';

import { renameKey, unlessEmpty } from '../../agents/agent';
import { NumberField } from '../../agents/form/fields';
import { errorAt } from '../../definitions/problems';
import type { StepOf } from '../journey';
import { Fault, Part, ValueField } from './fields';
import type { StepForm } from './form';
import { useAttributeNames } from './known';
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
      <NamedValues<unknown>
        adding="Add a value, by its name"
        values={value.set}
        blank=""
        onChange={(set, from, to) =>
          change({ set, types: unlessNone(from ? renameKey(types, from, to) : types) })
        }
        beside={(name) => (
          <Select
            aria-label={`Type of ${name}`}
            w={132}
            placeholder="As it comes"
            clearable
            data={Object.entries(TYPES).map(([type, label]) => ({ value: type, label }))}
            value={types[name] ?? null}
            onChange={(type) =>
              change({
                types: unlessNone(type ? { ...types, [name]: type as ValueType } : renameKey(types, name)),
              })
            }
          />
        )}
      >
        {(name, text, set) => (
          <ValueField form={form} at={['set', name]} label={`Value of ${name}`} value={text} onChange={set} />
        )}
      </NamedValues>
      <Fault>{errorAt(problems, 'types')}</Fault>
    </Part>
  );
}

export function ProfileUpdateStep(form: StepForm<'profile_update'>) {
  const { value, change, problems } = form;
  const attributes = useAttributeNames();
  return (
    <>
      <Part title="Set">
        <NamedValues<unknown>
          adding="Add an attribute to set"
          suggestions={attributes}
          values={value.set}
          blank=""
          onChange={(set) => change({ set: unlessNone(set) })}
        >
          {(name, text, set) => (
            <ValueField
              form={form}
              at={['set', name]}
              label={`Value of ${name}`}
              value={text}
              onChange={set}
            />
          )}
        </NamedValues>
      </Part>
      <Part title="Count up or down">
        <NamedValues
          adding="Add an attribute to count"
          suggestions={attributes}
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
          data={attributes}
          placeholder="An attribute's name"
          value={[value.remove ?? []].flat()}
          error={errorAt(problems, 'remove')}
          onChange={(remove) => change({ remove: unlessEmpty(remove) })}
        />
      </Part>
    </>
  );
}
