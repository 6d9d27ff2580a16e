// What the tests of people share.
import type { Errand } from './harness/errand';

export const GROUP = '{kind: subscription_group, name: newsletter, medium: email}';

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();
const bought = (external_id: string, price: number, days: number) => ({
  external_id,
  product_id: 'trail-mug',
  currency: 'USD',
  price,
  time: daysAgo(days),
});

/** Three people: Ada bought twice lately, Ben once long ago, and Cy never. */
export function addSamplePeople(errand: Errand) {
  const person = (external_id: string, first_name: string, more: object) => ({
    external_id,
    first_name,
    last_name: 'Sample',
    email: `${external_id}@example.com`,
    ...more,
  });
  return errand.call('POST', '/users/track', {
    attributes: [
      person('ada', 'Ada', {
        country: 'GB',
        phone: '+442079460018',
        plan: 'gold',
        visits: 12,
        tags: ['tents'],
      }),
      person('ben', 'Ben', { country: 'US', plan: 'free', email_subscribe: 'unsubscribed' }),
      person('cy', '<b>Cy</b>', {}),
    ],
    events: [
      { external_id: 'ada', name: 'reviewed', time: daysAgo(1), properties: { stars: 2, text: 'It leaks.' } },
    ],
    purchases: [bought('ada', 18.5, 3), bought('ada', 42, 20), bought('ben', 9, 200)],
  });
}
