// A kind of setting of which there are many, each with a name and a page.
import type { TablerIcon } from '@tabler/icons-react';
import type { LinkProps } from '@tanstack/react-router';
import type { ComponentType, ReactNode } from 'react';

import type { Schemas } from '../api/client';
import type { Body, Kind } from '../definitions/hooks';
import type { Column } from '../ui/DataTable';
import type { Form } from './edits';

export type Summary = Schemas['DefinitionSummary'];

export interface Collection<K extends Kind> {
  kind: K;
  /** Such as "content block". */
  noun: string;
  /** What refers to one, if that is not "Agents". */
  users?: string;
  path: LinkProps['to'];
  icon: TablerIcon;
  description: string;
  /** What the empty list teaches. */
  lesson: string;
  blank: Body<K>;
  /** The name that a new one has until another is typed. */
  suggestName?: (body: Body<K>) => string;
  exampleName: string;
  /** The parts of the body whose faults the forms show themselves. */
  fields: string[];
  /** The form of a new one. It places the name's field. */
  NewFields: ComponentType<Form<K> & { nameField: ReactNode }>;
  Fields: ComponentType<Form<K>>;
  /** Goes above the form of one that is saved. */
  Lead?: ComponentType<Form<K> & { dirty: boolean }>;
  /** In place of the description. */
  columns?: Column<Summary>[];
}
