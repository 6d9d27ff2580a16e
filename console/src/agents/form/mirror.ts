import { useState } from 'react';

import { same } from '../../definitions/bodies';

/**
 * The text of a field whose value is parsed from it. It stays as typed, such as `1.` or half-indented
 * JSON, until the value changes from elsewhere.
 */
export function useMirror<Value, Text>(
  value: Value,
  onChange: (value: Value) => void,
  show: (value: Value) => Text,
  parse: (text: Text) => Value,
) {
  const [typed, setTyped] = useState<{ text: Text; value: Value }>();
  const type = (text: Text) => {
    const parsed = parse(text);
    setTyped({ text, value: parsed });
    onChange(parsed);
  };
  return [typed && same(typed.value, value) ? typed.text : show(value), type] as const;
}
