// The graph's edits and layout are pure, so they are tried at random, with no browser.
import { expect, test } from '@playwright/test';

import { layOut } from '../src/journeys/graph/layout';
import { END, ENTRY, type Step } from '../src/journeys/journey';
import { downstream, insert, linksOf, redirect, remove, rename, upstream } from '../src/journeys/links';
import { newStep } from '../src/journeys/stepTypes';

const TYPES = ['message', 'delay', 'decision', 'audience_paths', 'action_paths', 'experiment'] as const;

const ids = (steps: Step[]) => steps.map(({ id }) => id);
const targets = (steps: Step[]) =>
  Object.fromEntries(linksOf(steps).map(({ from, index, to }) => [`${from}/${index}`, to]));

test('an edit moves only the links that it is about, and no two steps overlap', () => {
  let seed = 5;
  const any = <Item>(items: readonly Item[]) => items[(seed = (seed * 48271) % 2147483647) % items.length];

  for (let round = 0; round < 30; round += 1) {
    let steps: Step[] = [];
    for (let edit = 0; edit < 12; edit += 1) {
      const [before, link] = [targets(steps), any(linksOf(steps))];
      const added = newStep(any(TYPES), ids(steps));
      steps = insert(steps, link, added);
      const place = `${link.from}/${link.index}`;
      expect(targets(steps)).toMatchObject({ ...before, [place]: added.id, [`${added.id}/0`]: link.to });
      expect(targets(remove(steps, added.id))).toEqual(before);
      expect(targets(rename(rename(steps, added.id, 'other'), 'other', added.id))).toEqual(targets(steps));

      const moved = any(linksOf(steps).slice(1));
      const earlier = upstream(linksOf(steps), moved.from);
      const to = any([END, ...ids(steps).filter((id) => !earlier.has(id))]);
      const joined = redirect(steps, moved, to);
      expect(targets(joined)).toEqual({ ...targets(steps), [`${moved.from}/${moved.index}`]: to });
      if (ids(joined).every((id) => downstream(linksOf(joined), ENTRY).has(id))) steps = joined;
    }

    const left = remove(steps, any(steps).id);
    expect([...downstream(linksOf(left), ENTRY)].sort()).toEqual([ENTRY, END, ...ids(left)].sort());

    const { boxes } = layOut(ids(steps), linksOf(steps), 84);
    const covered = boxes.filter((a) =>
      boxes.some((b) => a !== b && a.y === b.y && a.x <= b.x && b.x < a.x + a.width),
    );
    expect(covered).toEqual([]);
  }
});
