// Filters live in the URL, as text.
import { useNavigate, useSearch } from '@tanstack/react-router';
import { useCallback } from 'react';

type Params = Record<string, string | undefined>;

/** A route's `validateSearch`: `searchParams('q', 'state')`. */
export function searchParams<const Name extends string>(...names: Name[]) {
  return (search: Record<string, unknown>) =>
    Object.fromEntries(
      names.filter((name) => search[name] != null).map((name) => [name, String(search[name])]),
    ) as Partial<Record<Name, string>>;
}

/** The page's search parameters, and a function that changes some. Null or '' removes one. */
export function useSearchParams() {
  const params = useSearch({ strict: false }) as Params;
  const navigate = useNavigate();
  const change = useCallback(
    (changes: Record<string, string | null | undefined>) => {
      const given = Object.fromEntries(
        Object.entries(changes).map(([name, value]) => [name, value || undefined]),
      );
      const search = (before: object) => ({ ...before, ...given });
      void navigate({ to: '.', search, replace: true, resetScroll: false });
    },
    [navigate],
  );
  return [params, change] as const;
}

/** Whether each word of the search is in one of the texts, in any letter case. */
export function matches(search: string | undefined, ...texts: (string | null | undefined)[]): boolean {
  const all = texts.join('\n').toLowerCase();
  return (search ?? '')
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}
