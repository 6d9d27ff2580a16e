// What each type of provider asks for.
import type { Schemas } from '../../api/client';

export type ProviderType = Schemas['ProviderType'];

interface Needs {
  label: string;
  /** The name that a new one is offered. */
  name: string;
  /** Absent where the vendor has one address for everyone. */
  address?: { example: string; help: string };
  key: { label: string; help: string };
  /** Absent where the type has no versions. */
  versionHelp?: string;
  /** What the vendor calls a model. */
  model: string;
}

const vendorKey = (vendor: string) => ({ label: 'API key', help: `From your ${vendor} account.` });
const USUAL_VERSION = 'Leave it empty for the one that Errand is made for.';

export const TYPES: Record<ProviderType, Needs> = {
  openai: { label: 'OpenAI', name: 'openai', key: vendorKey('OpenAI'), model: 'Model' },
  anthropic: {
    label: 'Anthropic',
    name: 'anthropic',
    key: vendorKey('Anthropic'),
    versionHelp: USUAL_VERSION,
    model: 'Model',
  },
  gemini: {
    label: 'Google Gemini',
    name: 'gemini',
    key: vendorKey('Google AI Studio'),
    versionHelp: USUAL_VERSION,
    model: 'Model',
  },
  azure: {
    label: 'Azure OpenAI',
    name: 'azure',
    address: { example: 'https://RESOURCE.openai.azure.com', help: 'The endpoint of your resource.' },
    key: { label: 'API key', help: 'One of the resource’s keys.' },
    versionHelp: 'Leave it empty for the Responses API. A dated version uses Chat Completions.',
    model: 'Deployment',
  },
  databricks: {
    label: 'Databricks',
    name: 'databricks',
    address: { example: 'https://WORKSPACE.cloud.databricks.com', help: 'The address of your workspace.' },
    key: { label: 'Access token', help: 'One that may query the serving endpoints.' },
    model: 'Serving endpoint',
  },
  'openai-compatible': {
    label: 'OpenAI-compatible',
    name: 'local',
    address: {
      example: 'http://127.0.0.1:8000/v1',
      help: 'Of vLLM, Ollama, llama.cpp or a gateway, with its /v1.',
    },
    key: { label: 'API key', help: 'Leave it empty if the server needs none.' },
    model: 'Model',
  },
};
