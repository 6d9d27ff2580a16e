// An output of named fields. The fallback and the examples follow when one is added, renamed or removed.
import { Box, TextInput } from '@mantine/core';
import { useState } from 'react';

import { isRecord } from '../../ui/values';
import { renameKey, type Values } from '../agent';
import { AddButton, RemoveButton } from './fields';
import type { Form } from './form';
import classes from './form.module.css';
import { ShapeInput } from './ShapeInput';

interface FieldNameProps {
  label: string;
  name: string;
  taken: string[];
  onRename: (name: string) => void;
}

/** A name takes effect as it is typed, except while it is blank or another field's. */
function FieldName({ label, name, taken, onRename }: FieldNameProps) {
  const [typed, setTyped] = useState<string>();
  const faultOf = (text: string) => {
    if (!text) return 'A field needs a name.';
    return text !== name && taken.includes(text) ? 'Another field has this name.' : undefined;
  };
  const type = (text: string) => {
    setTyped(text);
    if (!faultOf(text.trim())) onRename(text.trim());
  };
  return (
    <TextInput
      aria-label={label}
      flex={1}
      styles={{ input: { fontWeight: 500 } }}
      value={typed ?? name}
      error={faultOf((typed ?? name).trim())}
      onChange={(event) => type(event.currentTarget.value)}
      onBlur={() => setTyped(undefined)}
    />
  );
}

export function OutputFields({ body, change, readOnly, fields }: Form & { fields: Values }) {
  const names = Object.keys(fields);

  const changeAll = (newFields: Values, follow: (answer: Values) => Values) => {
    const followed = (answer: unknown) => (isRecord(answer) ? follow(answer) : answer);
    change({
      output: { fields: newFields },
      fallback: followed(body.fallback),
      examples: body.examples?.map((example) => ({ ...example, output: followed(example.output) })),
    });
  };
  const rename = (from: string, to?: string) =>
    changeAll(renameKey(fields, from, to), (answer) => renameKey(answer, from, to));
  const add = () => {
    let number = names.length + 1;
    while (names.includes(`field_${number}`)) number += 1;
    changeAll({ ...fields, [`field_${number}`]: 'string' }, (answer) => ({
      ...answer,
      [`field_${number}`]: '',
    }));
  };

  return (
    <>
      <div className={classes.rows}>
        {names.map((name, index) => (
          // By place, so that a field keeps the focus while it is renamed.
          <Box key={index} p="sm">
            <ShapeInput
              of={name}
              schema={fields[name]}
              onChange={(schema) => change({ output: { fields: { ...fields, [name]: schema } } })}
              before={
                <FieldName
                  label={`Name of field ${index + 1}`}
                  name={name}
                  taken={names}
                  onRename={(to) => rename(name, to)}
                />
              }
              after={
                !readOnly &&
                names.length > 1 && <RemoveButton what={`field ${name}`} onClick={() => rename(name)} />
              }
            />
          </Box>
        ))}
      </div>
      {!readOnly && <AddButton onClick={add}>Add a field</AddButton>}
    </>
  );
}
