// What each type of tool is called, and starts with.
import type { Schemas } from '../api/client';
import type { Body } from '../definitions/hooks';
import type { Form } from '../settings/edits';

export type ToolType = Schemas['ToolType'];
export type ToolForm = Form<'tool'>;

interface About {
  label: string;
  about: string;
  /** The name that a new one is offered. */
  name: string;
  start?: Partial<Body<'tool'>>;
}

export const TYPES: Record<ToolType, About> = {
  http: {
    label: 'Call an API',
    name: 'call-api',
    about: 'Sends a request to a web service, and gives the agent its answer.',
  },
  look_up_records: {
    label: 'Look up records',
    name: 'look-up',
    about: 'Finds records in a catalog, by id, words or conditions.',
  },
  create_record: { label: 'Create a record', name: 'create-record', about: 'Adds a record to a catalog.' },
  update_record: {
    label: 'Update a record',
    name: 'update-record',
    about: 'Changes some fields of one record.',
  },
  delete_record: {
    label: 'Delete a record',
    name: 'delete-record',
    about: 'Removes one record from a catalog.',
    start: { supervised: true },
  },
  get_profile: {
    label: 'Read the profile',
    name: 'get-profile',
    about: 'Reads attributes of the person whom the run is about, and of nobody else.',
  },
  update_profile: {
    label: 'Update the profile',
    name: 'update-profile',
    about: 'Sets attributes of the person whom the run is about, and of nobody else.',
  },
  log_event: {
    label: 'Log an event',
    name: 'log-event',
    about: 'Records that the person did something. It can start journeys.',
  },
  search_knowledge: {
    label: 'Search knowledge',
    name: 'search',
    about: 'Finds the passages of a knowledge source that answer a question.',
  },
  mcp: {
    label: 'MCP server',
    name: 'mcp',
    about: 'Offers the tools of a server of the Model Context Protocol.',
  },
  agent: {
    label: 'Another agent',
    name: 'ask-agent',
    about: 'Hands a task to another agent, and waits for its answer.',
  },
};

/** Whether a call acts for a person. A template does if it has a `${…}` variable. */
export function actsForPerson({ type, owner, url, body, headers, pinned }: Body<'tool'>): boolean {
  const templates = [url, body, ...Object.values(headers ?? {})];
  return (
    ['get_profile', 'update_profile', 'log_event'].includes(type) ||
    Boolean(owner) ||
    Object.values(pinned ?? {}).some((source) => !source.startsWith('workflow.')) ||
    templates.some((template) => template?.includes('${'))
  );
}
