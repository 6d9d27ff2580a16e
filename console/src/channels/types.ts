// What each type of channel asks for.
import type { Schemas } from '../api/client';
import type { Body } from '../definitions/hooks';
import { MEDIUM_CHOICES } from '../deliveries/wording';

export type ChannelType = Schemas['ChannelType'];

export interface Field {
  key: Exclude<keyof Body<'channel'>, 'type'>;
  label: string;
  help?: string;
  example?: string;
  /** A line of text when absent. A `key file` is a secret of many lines. */
  input?:
    'secret' | 'key file' | 'number' | 'switch' | 'agent' | 'list' | 'paragraph' | 'color' | 'code channel';
  /** The first is what an absent value means. */
  choices?: { value: string; label: string }[];
  /** Left out of the form of a new channel. */
  later?: boolean;
  /** Whether it says where the channel's secret is sent. */
  locates?: boolean;
}

interface Needs {
  label: string;
  /** The name that a new one is offered. */
  name: string;
  about: string;
  fields: Field[];
  /** What a test is sent to. Absent where there is nothing to test, and null where it needs no address. */
  testAddress?: { label: string; example: string } | null;
}

const otherAddress = (service: string): Field => ({
  key: 'base_url',
  label: 'API address',
  help: 'Only for a proxy or a regional endpoint.',
  example: `${service}’s own`,
  locates: true,
  later: true,
});

export const TYPES: Record<ChannelType, Needs> = {
  sandbox: {
    label: 'Sandbox',
    name: 'sandbox',
    about: 'Sends nothing. Its messages are kept under Deliveries, where you can read them.',
    fields: [
      {
        key: 'medium',
        label: 'Stands in for',
        help: 'Its consent is checked as for that.',
        choices: MEDIUM_CHOICES,
      },
    ],
  },
  smtp: {
    label: 'Email',
    name: 'email',
    about: 'Through any SMTP server, with one-click unsubscribe.',
    fields: [
      { key: 'from', label: 'From', example: 'The Shop <hello@shop.example>' },
      { key: 'reply_to', label: 'Replies go to', example: 'The sender', later: true },
      { key: 'host', label: 'SMTP host', example: 'smtp.example.com', locates: true },
      {
        key: 'security',
        label: 'Encryption',
        locates: true,
        choices: [
          { value: 'starttls', label: 'STARTTLS (port 587)' },
          { value: 'tls', label: 'TLS (port 465)' },
          { value: 'none', label: 'None (port 25)' },
        ],
      },
      { key: 'port', label: 'Port', example: 'The usual one', input: 'number', locates: true },
      { key: 'username', label: 'Username', example: 'None' },
      { key: 'password', label: 'Password', input: 'secret' },
      {
        key: 'track_clicks',
        label: 'Track clicks',
        help: 'Links go through this server, and a click becomes an event.',
        input: 'switch',
        later: true,
      },
    ],
    testAddress: { label: 'Email address', example: 'you@example.com' },
  },
  twilio: {
    label: 'SMS, RCS, WhatsApp',
    name: 'sms',
    about: 'Through Twilio, to people who have opted in.',
    fields: [
      { key: 'account_sid', label: 'Account SID', example: 'AC…' },
      { key: 'auth_token', label: 'Auth token', input: 'secret' },
      {
        key: 'from',
        label: 'From',
        help: 'A number, whatsapp:NUMBER, rcs:SENDER, or a Messaging Service’s SID.',
        example: '+15005550006',
      },
      {
        key: 'agent',
        label: 'Agent',
        help: 'Answers the messages that no journey is waiting for. STOP, START and HELP never reach it.',
        example: 'None',
        input: 'agent',
      },
      {
        key: 'medium',
        label: 'Network',
        help: 'A sender that starts with whatsapp: is on WhatsApp in any case.',
        choices: [
          { value: 'sms', label: 'SMS or RCS' },
          { value: 'whatsapp', label: 'WhatsApp' },
        ],
        later: true,
      },
      {
        key: 'help',
        label: 'Answer to HELP',
        help: 'Sent unless Twilio says that it has answered.',
        later: true,
      },
      {
        key: 'inbound_id',
        label: 'Inbound id',
        help: 'The end of the address that Twilio posts to.',
        example: 'The channel’s name',
        later: true,
      },
      otherAddress('Twilio'),
    ],
    testAddress: { label: 'Phone number', example: '+12025550100' },
  },
  web: {
    label: 'Web chat',
    name: 'site',
    about: 'A chat on your own site, from one script tag.',
    fields: [
      { key: 'agent', label: 'Agent', help: 'Who answers, with your workflows.', input: 'agent' },
      {
        key: 'origins',
        label: 'Sites',
        help: 'The chat works on these only. Press Enter after each.',
        example: 'https://shop.example',
        input: 'list',
      },
      { key: 'title', label: 'Title', example: 'Ask us', later: true },
      { key: 'color', label: 'Colour', example: '#0b7285', input: 'color', later: true },
      { key: 'opening', label: 'Opening message', example: 'Hello! How can I help?', input: 'paragraph' },
      {
        key: 'suggestions',
        label: 'Suggestions',
        help: 'Quick replies under the opening message. Press Enter after each.',
        example: 'Track my order',
        input: 'list',
        later: true,
      },
      {
        key: 'anonymous',
        label: 'Strangers may write',
        help: 'Otherwise only customers with a signed token or a one-time code.',
        input: 'switch',
        later: true,
      },
      {
        key: 'codes_by',
        label: 'Send one-time codes by',
        help: 'With one, a customer can prove who they are in the chat.',
        example: 'No codes',
        input: 'code channel',
        later: true,
      },
      {
        key: 'secret',
        label: 'Token secret',
        help: 'Optional, and at least 24 characters. Your server signs tokens with it for customers who are signed in.',
        input: 'secret',
        later: true,
      },
    ],
  },
  fcm: {
    label: 'Push',
    name: 'push',
    about: 'Through Firebase Cloud Messaging, to each of a person’s devices.',
    fields: [
      {
        key: 'service_account',
        label: 'Service account key',
        help: 'Paste the JSON file from Firebase’s project settings.',
        input: 'key file',
      },
      otherAddress('Google'),
    ],
    testAddress: { label: 'Push token', example: '' },
  },
  webhook: {
    label: 'Webhook',
    name: 'webhook',
    about: 'Posts each message as JSON to a system of yours.',
    fields: [
      { key: 'url', label: 'Address', example: 'https://example.com/hooks/errand' },
      {
        key: 'secret',
        label: 'Signing secret',
        help: 'Optional. whsec_ and 24 to 64 bytes in base64, as in Standard Webhooks.',
        input: 'secret',
      },
    ],
    testAddress: null,
  },
  in_app: {
    label: 'In-app feed',
    name: 'in-app',
    about: 'Keeps each person’s messages for your app to read by API.',
    fields: [
      {
        key: 'secret',
        label: 'Token secret',
        help: 'Optional, and at least 24 characters. Your server signs tokens with it, so that the app needs no API key.',
        input: 'secret',
      },
    ],
  },
};
