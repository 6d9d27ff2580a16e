import { useState } from 'react';

import { same } from '../definitions/bodies';

/** For an input that keeps its own copy of a value: a `key` that changes when an undo, say, changes the value. */
export function useOutsideEdits<Value>(value: Value, onChange: (value: Value) => void) {
  const [own, setOwn] = useState({ key: 0, value });
  if (!same(own.value, value)) setOwn({ key: own.key + 1, value });
  const change = (changed: Value) => {
    setOwn({ key: own.key, value: changed });
    onChange(changed);
  };
  return [own.key, change] as const;
}
