// How steps lead to one another, and the edits that change it. All are pure.
import { END, ENTRY, type Step } from './journey';

/** One way out of a step. */
export interface Link {
  from: string;
  /** Its place among the step's links. */
  index: number;
  /** A step's id, or `END`. */
  to: string;
  /** What the server records for someone who takes it. The only link of a step has none. */
  outcome?: string;
  label?: string;
}

type Way = Pick<Link, 'outcome' | 'label'> & { to?: string | null };

function waysOut(step: Step): Way[] {
  switch (step.type) {
    case 'decision':
      return [
        { to: step.then, outcome: 'then', label: 'Yes' },
        { to: step.else, outcome: 'else', label: 'No' },
      ];
    case 'audience_paths':
    case 'action_paths':
      return [
        ...step.paths.map(({ name, next }) => ({ to: next, outcome: name, label: name })),
        { to: step.else, outcome: 'else', label: 'Everyone else' },
      ];
    case 'experiment':
      return step.paths.map(({ name, share, next }) => {
        const label = step.winner === name ? `${name} · winner` : step.winner ? name : `${name} · ${share}%`;
        return { to: next, outcome: name, label };
      });
    default:
      return [{ to: step.next }];
  }
}

/** The step, with each link in the order of `waysOut` pointed somewhere else. */
function pointed(step: Step, targets: (string | undefined)[]): Step {
  const paths = <Path>(all: Path[]) => all.map((path, index) => ({ ...path, next: targets[index] }));
  switch (step.type) {
    case 'decision':
      return { ...step, then: targets[0], else: targets[1] };
    case 'audience_paths':
      return { ...step, paths: paths(step.paths), else: targets.at(-1) };
    case 'action_paths':
      return { ...step, paths: paths(step.paths), else: targets.at(-1) };
    case 'experiment':
      return { ...step, paths: paths(step.paths) };
    default:
      return { ...step, next: targets[0] };
  }
}

/** Every link, the entry's first. One that the document leaves out leads to the step below. */
export function linksOf(steps: Step[]): Link[] {
  const below = (place: number) => steps[place + 1]?.id ?? END;
  return [
    { from: ENTRY, index: 0, to: below(-1) },
    ...steps.flatMap((step, place) =>
      waysOut(step).map((way, index) => ({ ...way, from: step.id, index, to: way.to ?? below(place) })),
    ),
  ];
}

function follow(start: string, onward: (id: string) => string[]): Set<string> {
  const found = new Set([start]);
  for (const id of found) onward(id).forEach((next) => found.add(next));
  return found;
}

/** The step itself, and all that can come after it. */
export const downstream = (links: Link[], id: string) =>
  follow(id, (at) => links.filter(({ from }) => from === at).map(({ to }) => to));

/** The step itself, and all that can come before it. */
export const upstream = (links: Link[], id: string) =>
  follow(id, (at) => links.filter(({ to }) => to === at).map(({ from }) => from));

/** The document for steps and links: the first step on top, and no link written that goes without saying. */
function written(steps: Step[], links: Link[]): Step[] {
  const first = links.find(({ from }) => from === ENTRY)?.to;
  const ordered = [...steps.filter(({ id }) => id === first), ...steps.filter(({ id }) => id !== first)];
  return ordered.map((step, place) => {
    const own = links.filter(({ from }) => from === step.id);
    const implied = ({ to, outcome }: Link) =>
      outcome === undefined && to === (ordered[place + 1]?.id ?? END);
    return pointed(
      step,
      own.map((link) => (implied(link) ? undefined : link.to)),
    );
  });
}

const redirected = (links: Link[], { from, index }: Link, to: string) =>
  links.map((link) => (link.from === from && link.index === index ? { ...link, to } : link));

export const redirect = (steps: Step[], link: Link, to: string) =>
  written(steps, redirected(linksOf(steps), link, to));

/** Puts a step on a link. What followed goes on its first path, and its other paths end. */
export function insert(steps: Step[], link: Link, step: Step): Step[] {
  const own = waysOut(step).map((way, index) => ({
    ...way,
    from: step.id,
    index,
    to: index ? END : link.to,
  }));
  const place = steps.findIndex(({ id }) => id === link.from) + 1;
  const all = [...steps.slice(0, place), step, ...steps.slice(place)];
  return written(all, [...redirected(linksOf(steps), link, step.id), ...own]);
}

/** Takes a step out, and joins what led to it to its first path that goes on. Steps that only its other paths reached go too. */
export function remove(steps: Step[], id: string): Step[] {
  const before = linksOf(steps);
  const onward = before.find(({ from, to }) => from === id && to !== END && to !== id)?.to ?? END;
  const after = before
    .filter(({ from }) => from !== id)
    .map((link) => (link.to === id ? { ...link, to: onward } : link));
  const [was, is] = [downstream(before, ENTRY), downstream(after, ENTRY)];
  const kept = steps.filter((step) => step.id !== id && (is.has(step.id) || !was.has(step.id)));
  const exists = (to: string) => kept.some((step) => step.id === to);
  return written(
    kept,
    after.map((link) => (exists(link.to) ? link : { ...link, to: END })),
  );
}

export function rename(steps: Step[], id: string, name: string): Step[] {
  const renamed = (other: string) => (other === id ? name : other);
  return written(
    steps.map((step) => ({ ...step, id: renamed(step.id) })),
    linksOf(steps).map((link) => ({ ...link, from: renamed(link.from), to: renamed(link.to) })),
  );
}
