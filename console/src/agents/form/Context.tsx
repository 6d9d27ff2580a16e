// What the model is given besides the instructions.
import { Group, Input, SegmentedControl, Select, Stack, Text } from '@mantine/core';

import { usePublishedNames } from '../../definitions/hooks';
import { errorAt } from '../../definitions/problems';
import { TextLink } from '../../ui/links';
import { Section } from '../../ui/Page';
import { renameKey, unlessEmpty } from '../agent';
import { RemoveButton } from './fields';
import type { Form } from './form';
import classes from './form.module.css';
import { NameAdder } from './NameAdder';

const NEEDS = [
  { value: 'required', label: 'Required' },
  { value: 'optional', label: 'Optional' },
] as const;

function Inputs({ body, change, problems, readOnly, variables }: Form) {
  const inputs = body.inputs ?? {};
  const names = Object.keys(inputs);
  const description =
    names.length > 0
      ? 'The model is sent these values. If a required one is blank, it is not called.'
      : 'None are chosen, so the model is sent the whole row or request. Add some to send only those.';

  return (
    <Input.Wrapper
      label="Inputs"
      labelElement="div"
      description={description}
      error={errorAt(problems, 'inputs')}
    >
      <Stack gap={8} mt={8}>
        {names.length > 0 && (
          <div className={classes.rows}>
            {names.map((name) => (
              <Group key={name} gap={4} wrap="nowrap" py={4} pl="sm" pr={4}>
                <Text flex={1} miw={0} ff="monospace" size="xs" truncate>
                  {name}
                </Text>
                <SegmentedControl
                  size="xs"
                  aria-label={`Need for ${name}`}
                  data={[...NEEDS]}
                  value={inputs[name]}
                  onChange={(need) => change({ inputs: { ...inputs, [name]: need } })}
                />
                {!readOnly && (
                  <RemoveButton
                    what={`input ${name}`}
                    onClick={() => change({ inputs: unlessEmpty(renameKey(inputs, name)) })}
                  />
                )}
              </Group>
            ))}
          </div>
        )}
        {!readOnly && (
          <NameAdder
            label="Add an input"
            suggestions={variables.filter((name) => !names.includes(name))}
            onAdd={(name) => names.includes(name) || change({ inputs: { ...inputs, [name]: 'required' } })}
          />
        )}
      </Stack>
    </Input.Wrapper>
  );
}

export function Context(form: Form) {
  const { body, change, problems } = form;
  const brands = [...new Set([...usePublishedNames('brand'), ...(body.brand ? [body.brand] : [])])];
  return (
    <Section title="Context" description="The model sees only what you choose here and in the instructions.">
      <Inputs {...form} />
      <Select
        label="Brand"
        description={
          <>
            Its voice and rules go before the instructions.{' '}
            <TextLink to="/settings/brands" size="xs">
              Manage brands
            </TextLink>
          </>
        }
        placeholder="No brand"
        nothingFoundMessage="There are no brands yet"
        data={brands}
        value={body.brand ?? null}
        error={errorAt(problems, 'brand')}
        clearable
        onChange={(brand) => change({ brand: brand ?? undefined })}
      />
    </Section>
  );
}
