import type { Schemas } from '../api/client';
import type { Form } from '../settings/edits';

export type WorkflowForm = Form<'workflow'>;
export type Step = Schemas['WorkflowStep'];
export type Attribute = Schemas['WorkflowAttribute'];

export const MOST_STEPS = 10;
