// Real runs, for the tests of the log and of usage.
import { TRIAGE } from './agents';
import type { Errand } from './harness/errand';
import type { MockModel } from './harness/model';

const SHOP = `${TRIAGE}
---
kind: agent
name: tagline
model: mock/large
instructions: Write a tagline for this product.
limits: {budget: {daily: 0.25}}
---
kind: workspace
name: default
auto: mock/small
models:
  mock/small: {price: {input: 10, output: 20}}
  mock/large: {credits: 3, price: {input: 20, output: 20}}
`;

const REVIEWS = [
  'Warm and light',
  'Pitched in five minutes',
  'Leaked on the first night',
  'Roomy for two',
  'Good zips',
  'Unanswerable',
];

export const judge = (errand: Errand, text: string, subject?: string) =>
  errand.api('POST', '/agents/triage/invoke', { input: { text, product: 'Ridge tent' }, subject });

/** Six runs of `triage`, of which the last fails, and two of `tagline`. */
export async function seedRuns(errand: Errand, model: MockModel) {
  await errand.apply(SHOP);
  model.answer(({ model: name, user }) => {
    if (name === 'large') return 'Made for the long way round.';
    if (user.includes('Unanswerable')) return { status: 500 };
    const cross = user.includes('Leaked');
    return { json: { sentiment: cross ? 'negative' : 'positive', needs_reply: cross } };
  });
  for (const [number, text] of REVIEWS.entries()) await judge(errand, text, `customer-${number}`);
  for (const title of ['Trail boots', 'Canvas pack'])
    await errand.api('POST', '/agents/tagline/invoke', { input: { title } });
}
