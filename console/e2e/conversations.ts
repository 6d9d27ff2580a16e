// A returns desk with a team, a knowledge source and a supervised tool, and a model that plays it.
import { importCatalog } from './catalogs';
import type { Errand } from './harness/errand';
import type { MockModel, Reply } from './harness/model';

const ORDERS = 'order,item,state\nA-1001,Basecamp Tent,delivered\nA-1002,Ember Stove,delivered\n';
const FAQ = `topic,answer
Returns,Anything can be returned for a refund within 30 days.
Delivery,Parcels leave on weekdays.
`;

const DESK = `
kind: knowledge_source
name: help
catalog: faq
fields: [topic, answer]
model: mock/embedding
---
kind: tool
name: log_refund
type: log_event
description: Records a refund.
event: refunded
parameters: {fields: {order: string, payment: integer}}
supervised: true
---
kind: agent
name: policy-checker
description: Says what the policy allows.
instructions: Check the policy.
knowledge: [help]
---
kind: agent
name: returns-desk
instructions: Find the order, have the policy checked, then refund it.
tools: [log_refund]
catalogs: [orders]
team: [policy-checker]
`;

/** More digits than a JavaScript number holds. */
export const PAYMENT = '9007199254740993';
export const REFUNDED = 'Order A-1001 is refunded. The money will be back in three days.';

const ASK: Reply = { calls: [['ask_user', { question: 'Which order is it?' }]] };
const refund = (order: string): Reply => ({
  calls: [['log_refund', `{"order": "${order}", "payment": ${PAYMENT}}`]],
});

export async function openDesk(errand: Errand, model: MockModel) {
  await importCatalog(errand, 'orders', ORDERS, 'order');
  await importCatalog(errand, 'faq', FAQ, 'topic');
  await errand.apply(DESK);
  await errand.call('POST', '/users/track', {
    attributes: [{ external_id: 'sample-1', first_name: 'Sample' }],
  });
  await errand.cli('search', 'help', 'refund');

  model.answer(async ({ system, user, messages }) => {
    await new Promise((done) => setTimeout(done, 40));
    const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    const last = results.at(-1) ?? '';
    if (system.includes('Check the policy')) {
      return last ? 'A refund is allowed within 30 days.' : { calls: [['search_help', { query: 'refund' }]] };
    }
    if (user.includes('Thanks')) return 'You are welcome.';
    if (user.includes('Note that')) return 'Noted.';
    if (!last || last.includes('Nobody can')) return ASK;
    if (last.includes('A person rejected')) return refund('A-1001');
    if (results.length === 1) {
      const check = { objective: 'May a tent be refunded after a week?' };
      return {
        calls: [
          ['look_up_orders', { search: 'tent' }],
          ['policy-checker', check],
        ],
      };
    }
    return results.length === 3 ? refund('A-1002') : REFUNDED;
  });
}
