// Comparing and combining definitions' bodies, part by part.

/** Order counts, as it does for fields and inputs. */
export const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

export function changedKeys<Body extends object>(before: Body, after: Body): (keyof Body & string)[] {
  const keys = [...new Set([before, after].flatMap(Object.keys))] as (keyof Body & string)[];
  return keys.filter((key) => !same(before[key], after[key]));
}

/** Their body, with each part that I changed since `base` as I have it. */
export function combine<Body extends object>(base: Body, mine: Body, theirs: Body): Body {
  return { ...theirs, ...Object.fromEntries(changedKeys(base, mine).map((key) => [key, mine[key]])) };
}
