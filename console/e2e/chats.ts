// A shop's concierge, a model that plays it, and customers who text it.
import { createHmac, randomBytes } from 'node:crypto';

import { expect, type Page } from '@playwright/test';

import { ACCOUNT } from './deliveries';
import type { Errand } from './harness/errand';
import type { MockModel, Reply } from './harness/model';

const TOKEN = 'sample-token-0123456789';
const SHOP = '+15005550006';

export const SAM = '+12025550101';
export const ON_ITS_WAY = 'Order A-1001 is on its way, and should arrive on Friday.';

export const CONCIERGE = `
kind: agent
name: concierge
instructions: You help the customers of a sample shop.
---
kind: tool
name: my_details
type: get_profile
attributes: [first_name, last_order]
---
kind: tool
name: refund
type: log_event
description: Refunds an order.
event: refunded
parameters: {fields: {order: string}}
supervised: true
---
kind: workflow
name: orders
purpose: Tell a customer where their order is, or refund it.
attributes: {reason: {type: string, values: [{value: late}, {value: damaged}]}}
steps: [{instructions: Look up their order., tools: [my_details, refund]}]
`;

export const phoneChannel = (name: 'sms' | 'whatsapp', twilioUrl: string) => `
kind: channel
name: ${name}
type: twilio
account_sid: ${ACCOUNT}
auth_token: ${TOKEN}
from: "${name === 'sms' ? '' : 'whatsapp:'}${SHOP}"
base_url: ${twilioUrl}
agent: concierge
`;

const call = (tool: string, given: object = {}): Reply => ({ calls: [[tool, given]] });

/** For each cue in a customer's message, what the model does, one step after each result. */
const PLAYS: Record<string, Reply[]> = {
  'Where is': [
    call('start_workflow', { name: 'orders' }),
    {
      calls: [
        ['set_attributes', { reason: 'late' }],
        ['my_details', {}],
      ],
    },
    `${ON_ITS_WAY}\n[[Thanks|Refund it]]`,
  ],
  'Refund it': [call('refund', { order: 'A-1001' }), 'It is refunded.'],
  Thanks: [call('finish_workflow'), 'You are welcome.'],
  broken: [
    call('hand_off', { reason: 'Their tent pole is broken.' }),
    'A colleague will help you with that.',
  ],
  Crash: [{ status: 500, message: 'The sample model is down.' }],
};

export function playConcierge(model: MockModel) {
  model.answer(({ user, messages }) => {
    const since = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
    const play = Object.entries(PLAYS).find(([cue]) => user.includes(cue))?.[1] ?? [];
    return play[since.filter(({ role }) => role === 'assistant').length] ?? 'How can I help?';
  });
}

export async function openShop(errand: Errand, model: MockModel, ...channels: string[]) {
  playConcierge(model);
  await errand.apply([CONCIERGE, ...channels].join('---'));
  const sam = {
    external_id: 'sample-1',
    first_name: 'Sam',
    last_name: 'Sample',
    phone: SAM,
    last_order: 'A-1001',
  };
  await errand.call('POST', '/users/track', {
    attributes: [sam],
    events: [
      {
        external_id: 'sample-1',
        name: 'ordered',
        time: new Date().toISOString(),
        properties: { item: 'Tent' },
      },
    ],
  });
}

/** Posts a message as Twilio does. */
export async function text(
  errand: Errand,
  channel: 'sms' | 'whatsapp',
  from: string,
  body: string,
  more = {},
) {
  const network = channel === 'sms' ? '' : 'whatsapp:';
  const url = `${errand.url}/channels/${channel}`;
  const form = new URLSearchParams({
    AccountSid: ACCOUNT,
    MessageSid: `SM${randomBytes(16).toString('hex')}`,
    From: network + from,
    To: network + SHOP,
    Body: body,
    ...more,
  });
  form.sort();
  const signature = createHmac('sha1', TOKEN)
    .update(url + [...form].flat().join(''))
    .digest('base64');
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'x-twilio-signature': signature },
    body: form,
  });
  if (!response.ok) throw new Error(`The webhook answered ${response.status}: ${await response.text()}`);
}

export const transcript = (page: Page) => page.getByRole('log', { name: 'Transcript' });

export const menu = (page: Page) => page.getByRole('navigation', { name: 'Main' });

export async function write(page: Page, field: string, words: string) {
  const box = page.getByRole('textbox', { name: field, exact: true });
  await box.fill(words);
  await box.press('Enter');
  await expect(box).toBeEmpty();
}
