import type { Problem } from '../../api/client';
import type { Step, StepOf, StepType } from '../journey';
import type { Known } from './known';

/** What the form of the entry, or of a step, is given. */
export interface Form<Value> {
  value: Value;
  /** Replaces the given parts. Undefined removes one. */
  change: (parts: Partial<Value>) => void;
  /** Their paths are within the value. */
  problems: Problem[];
  readOnly: boolean;
}

export interface StepForm<Type extends StepType> extends Form<StepOf<Type>> {
  known: Known[];
}

export type AnyStepForm = Form<Step> & Pick<StepForm<StepType>, 'known'>;

export const replaced = <Item>(items: Item[], place: number, parts: Partial<Item>) =>
  items.map((item, index) => (index === place ? { ...item, ...parts } : item));

export const without = <Item>(items: Item[], place: number) => items.filter((_, index) => index !== place);
