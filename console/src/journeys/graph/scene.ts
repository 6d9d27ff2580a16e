// What the graph shows and can do, for its cards and lines to read.
import { createContext, use } from 'react';

import type { Problem } from '../../api/client';
import type { Result } from '../../standards/results';
import { ENTRY, type JourneyBody, type StepType } from '../journey';
import type { Link } from '../links';
import type { Figures } from '../queries';

/** One person at one step. It has no outcome while they are still there. */
export interface Turn {
  step: string;
  outcome?: string | null;
}

export interface Scene {
  body: JourneyBody;
  links: Link[];
  /** The steps that someone who enters can get to. */
  reached: Set<string>;
  problems: Problem[];
  /** What the checks found. */
  faults: Result[];
  figures?: Figures;
  /** One person's way through, which stands out from the rest. */
  walk?: Turn[];
  selected?: string;
  onSelect: (id: string) => void;
  /** Absent for someone who only looks. */
  onInsert?: (link: Link, type: StepType) => void;
}

export const SceneContext = createContext<Scene | null>(null);

export const useScene = () => use(SceneContext) as Scene;

export function wasTaken(walk: Turn[], { from, outcome }: Link): boolean {
  if (from === ENTRY) return walk.length > 0;
  const taken = walk.find(({ step }) => step === from)?.outcome;
  return outcome === undefined ? taken != null && taken !== 'exited' : taken === outcome;
}

export function countOn(figures: Figures, { from, outcome }: Link): number {
  if (from === ENTRY) return figures.entered;
  const outcomes = Object.entries(figures.steps[from]?.outcomes ?? {});
  const taken = outcomes.filter(([name]) => (outcome === undefined ? name !== 'exited' : name === outcome));
  return taken.reduce((sum, [, count]) => sum + count, 0);
}

/** A step's problems, or for the entry all that belong to no step. Their paths are within it. */
export function problemsOf({ body, problems }: Pick<Scene, 'body' | 'problems'>, id: string): Problem[] {
  const inStep = ({ path }: Problem) => path[0] === 'steps' && path.length > 1;
  if (id === ENTRY) return problems.filter((problem) => !inStep(problem));
  const place = String(body.steps.findIndex((step) => step.id === id));
  return problems
    .filter((problem) => inStep(problem) && problem.path[1] === place)
    .map((problem) => ({ ...problem, path: problem.path.slice(2) }));
}
