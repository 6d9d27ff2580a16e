import type { Problem } from '../api/client';
import { capitalize } from '../ui/format';

/** The problems at a path, or below it. */
export function problemsAt(problems: Problem[], ...path: string[]): Problem[] {
  return problems.filter((problem) => path.every((step, index) => problem.path[index] === step));
}

/** The same as text, for a field's `error`. */
export function errorAt(problems: Problem[], ...path: string[]): string | undefined {
  const messages = problemsAt(problems, ...path).map(({ message }) => capitalize(message));
  return messages.join('. ') || undefined;
}
