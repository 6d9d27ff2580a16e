// State that outlives a reload. Where the browser stores nothing, it lasts as long as the page.
import { useEffect, useState } from 'react';

type Store = 'localStorage' | 'sessionStorage';

export function store(where: Store, key: string, value: unknown): boolean {
  try {
    if (value === undefined) window[where].removeItem(key);
    else window[where].setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

function read<T>(where: Store, key: string): T | undefined {
  try {
    return (JSON.parse(window[where].getItem(key) ?? 'null') as T | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** The value, its setter, and whether the browser has kept it. Without a key it is plain state. */
export function useStored<T>(where: Store, key: string | undefined) {
  const [value, setValue] = useState(() => (key ? read<T>(where, key) : undefined));
  const [kept, setKept] = useState(true);
  useEffect(() => setKept(key !== undefined && store(where, key, value)), [where, key, value]);
  return [value, setValue, kept] as const;
}
