import type { Problem } from '../../api/client';
import type { Checking } from '../../standards/JourneyChecks';
import type { Journey } from '../journey';
import type { Subject } from '../trial/useSubject';
import type { Editing } from './useUndo';

/** What the graph and the campaign form both work with. */
export interface Bench {
  journey: Journey;
  editing: Editing;
  problems: Problem[];
  checking: Checking;
  subject: Subject;
  readOnly: boolean;
}
