// A kind of setting of which there are many, each with a name and a page.
import type { TablerIcon } from '@tabler/icons-react';
import type { LinkProps } from '@tanstack/react-router';
import type { ComponentType, ReactNode } from 'react';

import type { Schemas } from '../api/client';
import type { Body, Definition, Kind } from '../definitions/hooks';
import type { Column } from '../ui/DataTable';
import type { Form } from './edits';

export type Summary = Schemas['DefinitionSummary'];

/** A tab of an item's page. The form's is `edit`, which has no panel. */
export interface Tab<K extends Kind> {
  value: string;
  label: string;
  Panel?: ComponentType<Form<K>>;
}

export interface Collection<K extends Kind> {
  kind: K;
  /** Such as "content block". */
  noun: string;
  /** If it is not the noun and an s. */
  plural?: string;
  /** What refers to one, if that is not "Agents". */
  users?: string;
  /** What archiving one does, if that is more than that nothing can use it. */
  archiving?: string;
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
  /** Goes beside the form of one that is saved, for those who may change it. */
  Aside?: ComponentType<Form<K>>;
  /** Goes above the list, unless that is empty. */
  Overview?: ComponentType;
  /** In place of the form's one tab, on a wide page. It opens on the first. */
  tabs?: Tab<K>[];
  /** The main button of one that is saved. */
  Action?: ComponentType<{ saved: Definition<K> }>;
  /** In place of the description. */
  columns?: Column<Summary>[];
}

export const pluralOf = <K extends Kind>({ noun, plural }: Collection<K>) => plural ?? `${noun}s`;
